#include <algorithm>

#include "cache/bundle.h"
#include "cache/cache_data.h"

namespace kjit {

using namespace cache;

namespace {

/// The time of the oldest use that still fits, counting from the latest.
Time oldest_that_fits(Store& store, const BundleOptions& options) {
  if (!options.max_bytes) return Time::min();
  std::vector<std::pair<Time, std::uint64_t>> uses;
  for_each_entry(store, options.filter, [&](const EntrySummary& entry) {
    uses.emplace_back(entry.last_used, entry.bytes);
  });
  std::ranges::sort(uses, std::greater{});
  std::uint64_t total = 0;
  const auto too_much = std::ranges::find_if(
      uses, [&](const auto& use) { return (total += use.second) > *options.max_bytes; });
  return too_much != uses.end() ? too_much->first + Time::duration(1) : Time::min();
}

void copy_selection(Store& from, Store& bundle, const BundleOptions& options) {
  const Time oldest = oldest_that_fits(from, options);
  for_each_entry(from, options.filter, [&](const EntrySummary& entry) {
    if (entry.last_used >= oldest &&
        !copy_entry(from, bundle, entry, {options.with_source, true})) {
      throw Damaged(concat("entry ", entry.key.str()));
    }
  });
}

/// A slip of the hand must not replace a source file or a manifest.
void check_replaceable(const std::string& path) {
  const auto stamp = os::stamp_of(path.c_str());
  if (os::real_path(path).empty() || (stamp && stamp->size == 0)) return;
  const std::string start = os::read_file(path, 72).value_or("");
  if (!start.starts_with("SQLite format 3") || !start.ends_with("kjtb")) {
    throw CacheError(
        concat(in_quotes(path), " exists and is not a bundle; remove it, or choose another name"));
  }
}

}  // namespace

CacheUsage Cache::export_bundle(const std::string& path, const BundleOptions& options) const try {
  check_replaceable(path);
  const std::string partial = os::create_unique_file(os::absolute(path));
  const auto remove = [](const std::string* file) { os::remove_file(*file); };
  const std::unique_ptr<const std::string, decltype(remove)> cleanup(&partial, remove);
  CacheUsage written;
  {
    Connection connection(partial, Connection::Mode::read_write);
    connection.run_script(
        "PRAGMA page_size = 1024; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    Store bundle(connection);
    bundle.create_tables(Store::Kind::bundle);
    connection.transaction([&] {
      data_->read([&](Store& store) {
        store.connection().snapshot([&] { copy_selection(store, bundle, options); });
      });
    });
    written = bundle.usage();
  }
  os::publish_file(partial, path);
  return written;
} catch (const os::SystemError& error) {
  throw CacheError(error.what());
}

CacheUsage Cache::import_bundles(const std::vector<std::string>& paths) {
  data_->writable();
  std::vector<Cache> sources;
  for (const std::string& path : paths) {
    if (os::is_dir(path)) throw CacheError(concat(in_quotes(path), " is a folder, not a bundle"));
    const Verification check = sources.emplace_back(open(path)).verify();
    if (!check.problems.empty()) {
      throw CacheError(concat("the bundle ", in_quotes(path), " is damaged (", check.problems[0],
                              "); nothing was imported"));
    }
  }

  CacheUsage added;
  for (const Cache& source : sources) {
    Store bundle(source.data_->bundle.value());
    source.data_->for_each_page({}, [&](const std::vector<EntrySummary>& page) {
      data_->write([&](Store& store) {
        for (EntrySummary entry : page) {
          if (fault_of(store, entry).empty()) continue;
          entry.last_used = Time::clock::now();
          if (copy_entry(bundle, store, entry, {})) tally(added, entry);
        }
      });
    });
  }
  data_->give_space_back();
  return added;
}

}  // namespace kjit
