#include "remote/local_write_back.h"

namespace kjit::remote {
namespace {

constexpr std::chrono::milliseconds interval(20);
/// Past this, callers wait for the disk.
constexpr std::size_t most_waiting_bytes = 32 << 20;

}  // namespace

LocalWriteBack::LocalWriteBack(cache::LocalCache& local)
    : local_(local),
      ticker_(interval,
              [this] {
                write();
                return false;
              }),
      at_exit_([this] {
        write();
        local_.database.flush();
      }) {}

LocalWriteBack::~LocalWriteBack() {
  ticker_.stop();
  write();
}

void LocalWriteBack::add(EntrySet hits) {
  std::unique_lock lock(mutex_);
  std::ranges::move(hits.entries, std::back_inserter(waiting_.entries));
  for (const auto& blob : hits.blobs) {
    if (waiting_.blobs.insert(blob).second) waiting_bytes_ += blob.second->size();
  }
  const bool is_behind = waiting_bytes_ > most_waiting_bytes;
  lock.unlock();
  is_behind ? write() : ticker_.wake();
}

void LocalWriteBack::release_afterwards(std::shared_ptr<void> lock, bool is_awaited) {
  {
    const std::lock_guard guard(mutex_);
    locks_.push_back(std::move(lock));
  }
  is_awaited ? write() : ticker_.wake();
}

Bytes LocalWriteBack::waiting_blob(Digest digest) {
  const std::lock_guard lock(mutex_);
  for (const Blobs* blobs : {&waiting_.blobs, &being_stored_}) {
    if (const auto found = blobs->find(digest); found != blobs->end()) return found->second;
  }
  return nullptr;
}

Bytes LocalWriteBack::blob(Digest digest) {
  Bytes bytes = waiting_blob(digest);
  return bytes ? bytes : local_.entries.blob(digest);
}

bool LocalWriteBack::has_blob(Digest digest) {
  return waiting_blob(digest) || local_.entries.has_blob(digest);
}

void LocalWriteBack::write() {
  const std::lock_guard one_at_a_time(writing_);
  std::unique_lock lock(mutex_);
  const auto released_at_end = std::exchange(locks_, {});
  const std::vector<cache::Entry> entries = std::exchange(waiting_.entries, {});
  being_stored_ = std::exchange(waiting_.blobs, {});
  waiting_bytes_ = 0;
  lock.unlock();
  if (!entries.empty() && !local_.database.was_deleted()) {
    local_.entries.store(entries, being_stored_, cache::now_in_microseconds());
  }
  lock.lock();
  const Blobs stored = std::exchange(being_stored_, {});
  lock.unlock();
}

}  // namespace kjit::remote
