#include "cache/bundle.h"

#include "os/files.h"

namespace kjit::cache {

Connection open_bundle(const std::string& path) try {
  if (!os::stamp_of(path.c_str())) throw CacheError("there is no such file");
  Connection connection(os::absolute(path), Connection::Mode::immutable);
  Store(connection).check_kind(Store::Kind::bundle);
  return connection;
} catch (const CacheError& error) {
  const bool is_damaged = dynamic_cast<const Damaged*>(&error) != nullptr;
  throw CacheError(concat("can't use the bundle ", in_quotes(path), ": ",
                          is_damaged ? "it is damaged, or not from `kcache export`: " : "",
                          error.what()));
}

BundleTier::BundleTier(const std::string& path, const Log& log)
    : path_(os::absolute(path)),
      log_(log),
      idle_during_fork_([this] { mutex_.lock(); }, [this] { mutex_.unlock(); }) {}

void BundleTier::read(const auto& work) {
  const std::lock_guard lock(mutex_);
  try {
    if (!connection_) connection_.emplace(open_bundle(path_));
    Store store(*connection_);
    work(store);
  } catch (const CacheError& error) {
    warn_once(connection_ ? concat("the bundle ", in_quotes(path_), " is damaged: ", error.what())
                          : error.what());
  }
}

void BundleTier::warn_once(const std::string& message) {
  if (!std::exchange(warned_, true)) log_.warn(message);
}

Candidates BundleTier::find(const Key& key) {
  Candidates found;
  read([&](Store& store) {
    found = store.find(key, &live_code_);
    if (!found.damaged.empty()) throw Damaged("an entry fails its checksum");
  });
  return found;
}

Bytes BundleTier::blob(Digest digest) {
  Bytes bytes;
  read([&](Store& store) { bytes = store.blob(digest); });
  return bytes;
}

std::vector<Entry> BundleTier::similar(const Recipe& recipe) {
  std::vector<Entry> entries;
  read([&](Store& store) { entries = store.similar(recipe); });
  return entries;
}

}  // namespace kjit::cache
