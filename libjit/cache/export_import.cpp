#include <algorithm>
#include <unordered_map>

#include "cache/bundle.h"
#include "cache/bundle_signature.h"
#include "cache/cache_data.h"
#include "cache/eviction.h"
#include "cache/partial_bundle.h"
#include "core/interrupt.h"
#include "os/home.h"

namespace kjit {

using namespace cache;

namespace {

/// The time of the oldest use that still fits, counting from the latest.
Time oldest_that_fits(Store& store, const BundleOptions& options) {
  if (!options.max_bytes) return Time::min();
  std::vector<std::pair<Time, std::uint64_t>> uses;
  Shares shares;
  for_each_entry(store, options.filter, [&](const EntrySummary& entry) {
    uses.emplace_back(entry.last_used, shares.of_code(store, entry));
  });
  std::ranges::sort(uses, std::greater{});
  std::uint64_t total = 0;
  const auto too_much = std::ranges::find_if(
      uses, [&](const auto& use) { return (total += use.second) > *options.max_bytes; });
  return too_much != uses.end() ? too_much->first + Time::duration(1) : Time::min();
}

/// Copies the selected entries a few at a time, since an interruption is asked for between reads.
class Selection {
 public:
  Selection(Store& from, const BundleOptions& options)
      : options_(options),
        oldest_(oldest_that_fits(from, options)),
        room_(options.max_bytes.value_or(UINT64_MAX)) {}

  /// Returns whether there may be more.
  bool copy_some(Store& from, Store& bundle) {
    constexpr int entries_at_once = 32;
    page_ = from.list(options_.filter, page_.empty() ? nullptr : &page_.back(), entries_at_once);
    shares_.divide_code(from, page_);
    for (const EntrySummary& entry : page_) {
      // One that was used since the start counts as recent, and may be more than fits.
      if (entry.last_used < oldest_ || entry.bytes > room_) continue;
      room_ -= entry.bytes;
      if (!copy_entry(from, bundle, entry, {options_.with_source, true})) {
        throw Damaged(concat("entry ", entry.key.str()));
      }
    }
    return !page_.empty();
  }

 private:
  const BundleOptions& options_;
  Time oldest_;
  std::uint64_t room_;
  std::vector<EntrySummary> page_;
  Shares shares_;
};

/// A slip of the hand must not replace a source file or a manifest.
void check_replaceable(const std::string& path) {
  const auto stamp = os::stamp_of(path.c_str());
  if (os::real_path(path).empty() || (stamp && stamp->size == 0)) return;
  if (!looks_like_bundle(path)) {
    throw CacheError(
        concat(in_quotes(path), " exists and is not a bundle; remove it, or choose another name"));
  }
}

}  // namespace

CacheUsage Cache::export_bundle(const std::string& path, const BundleOptions& options) const try {
  const std::string destination = os::absolute(path);
  const crypto::Keyring keys(data_->config);
  check_replaceable(destination);
  const PartialBundle partial(destination);
  CacheUsage written;
  {
    Connection connection(partial.path(), Connection::Mode::read_write);
    connection.run_script(
        "PRAGMA page_size = 1024; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    Store bundle(connection);
    bundle.create_tables(Store::Kind::bundle);
    connection.transaction([&] {
      std::optional<Selection> selection;
      for (bool has_more = true; has_more; check_interrupt()) {
        data_->read([&](Store& store) {
          store.connection().snapshot([&] {
            if (!selection) selection.emplace(store, options);
            has_more = selection->copy_some(store, bundle);
          });
        });
      }
    });
    written = bundle.usage();
  }
  if (keys.can_sign()) sign_bundle(partial.path(), keys);
  partial.publish();
  return written;
} catch (const os::SystemError& error) {
  throw CacheError(error.what());
}

CacheUsage Cache::import_bundles(const std::vector<std::string>& paths) {
  data_->writable();
  std::vector<Cache> sources;
  for (const std::string& given : paths) {
    const std::string path = os::expand_home(given);
    if (os::is_dir(path)) throw CacheError(concat(in_quotes(path), " is a folder, not a bundle"));
    const Verification check =
        sources.emplace_back(Cache(Data::of_bundle(path, data_->config))).verify();
    if (!check.problems.empty()) {
      throw CacheError(concat("the bundle ", in_quotes(path), " is damaged (", check.problems[0],
                              "); nothing was imported"));
    }
  }

  CacheUsage added;
  std::uint64_t evicted = 0;
  const SizeCap cap{data_->config.max_cache_size};
  std::unordered_map<std::int64_t, std::uint64_t> new_sizes;
  const auto note_eviction = [&](const EntrySummary& entry) {
    ++evicted;
    if (const auto own = new_sizes.extract(entry.id)) {
      added = {added.entries - 1, added.bytes - own.mapped()};
    }
  };
  for (const Cache& source : sources) {
    Store bundle(source.data_->bundle.value());
    source.data_->for_each_page({}, [&](const std::vector<EntrySummary>& page) {
      data_->write([&](Store& store) {
        for (EntrySummary entry : page) {
          if (fault_of(store, entry).empty()) continue;
          entry.last_used = Time::clock::now();
          if (!copy_entry(bundle, store, entry, {})) continue;
          tally(added, entry);
          new_sizes[entry.id] = entry.bytes;
        }
        const std::uint64_t before = evicted;
        for (bool is_over = cap.is_passed(store); is_over;) {
          is_over = cap.evict_some(store, DebugSources(path()), note_eviction);
        }
        store.add_counters({.evictions = evicted - before});
      });
    });
  }
  data_->give_space_back();
  if (evicted > 0) {
    Log(data_->config)
        .warn("the cache is full, and the import evicted ", evicted,
              " of its entries; raise KJIT_CACHE_MAX_SIZE, or serve the bundle with KJIT_BUNDLES");
  }
  return added;
}

}  // namespace kjit
