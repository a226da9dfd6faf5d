#include "cache/transfer.h"

#include "base/text.h"

namespace kjit::cache {
namespace {

void note(Verification& result, std::string problem) {
  constexpr std::size_t most_listed = 100;
  if (result.problems.size() < most_listed) result.problems.push_back(std::move(problem));
}

/// Many entries share a header or a binary, which need be read only once. It remembers a fixed
/// number of them.
class BlobChecker {
 public:
  BlobChecker(Store& store, std::size_t capacity) : store_(store), sound_(capacity) {}

  std::string fault_of(const EntrySummary& summary) {
    const auto entry = store_.entry(summary.key, summary.id);
    if (!entry) return "its record fails its checksum";
    for (const Digest digest : entry->binary_blobs()) {
      if (!is_sound(digest)) return "its code fails its checksum";
    }
    for (const Digest digest : entry->source_blobs()) {
      if (!is_sound(digest) && store_.has_blob(digest)) return "its source fails its checksum";
    }
    return "";
  }

 private:
  bool is_sound(Digest digest) {
    std::optional<Digest>& place = sound_[digest.low % sound_.size()];
    if (place != digest && store_.blob(digest)) place = digest;
    return place == digest;
  }

  Store& store_;
  std::vector<std::optional<Digest>> sound_;
};

}  // namespace

void for_each_entry(Store& store, const EntryFilter& filter,
                    const std::function<void(const EntrySummary&)>& visit) {
  for (auto page = store.list(filter, nullptr, entries_per_page); !page.empty();
       page = store.list(filter, &page.back(), entries_per_page)) {
    for (const EntrySummary& summary : page) visit(summary);
  }
}

std::string fault_of(Store& store, const EntrySummary& summary) {
  return BlobChecker(store, 1).fault_of(summary);
}

Verification verify(Store& store) {
  Verification result;
  try {
    store.connection().snapshot([&] {
      for (Rows rows = store.connection().query("PRAGMA integrity_check"); rows.next();) {
        if (rows.bytes(0) != "ok") note(result, concat("database: ", rows.bytes(0)));
      }
      BlobChecker checker(store, 1 << 14);
      for_each_entry(store, {}, [&](const EntrySummary& summary) {
        ++result.entries;
        const std::string fault = checker.fault_of(summary);
        if (fault.empty()) return;
        ++result.damaged;
        note(result, concat(summary.key.str(), ": ", fault));
      });
    });
  } catch (const Damaged& error) {
    note(result, concat("database: ", error.what()));
  }
  return result;
}

bool copy_entry(Store& from, Store& to, const EntrySummary& summary, CopySettings settings) {
  auto entry = from.entry(summary.key, summary.id);
  if (!entry) return false;
  Blobs blobs;
  for (const Digest digest : entry->binary_blobs()) {
    blobs[digest] = from.blob(digest);
    if (!blobs[digest]) return false;
  }
  if (settings.with_source) {
    for (const Digest digest : entry->source_blobs()) blobs[digest] = from.blob(digest);
  } else {
    entry->log.clear();  // Warnings quote the source.
  }

  to.insert(*entry, to_microseconds(summary.last_used));
  for (const auto& [digest, bytes] : blobs) {
    if (bytes && !(settings.compress && to.has_blob(digest))) {
      to.insert_blob(digest, *bytes, settings.compress);
    }
  }
  return true;
}

void salvage(Store& from, Store& to) {
  const auto despite_damage = [](const auto& step) {
    try {
      step();
    } catch (const Damaged&) {
      return;
    }
  };
  to.connection().transaction([&] {
    // In ranges of keys, so that a broken page of the index loses only its own.
    for (int first_byte = 0; first_byte < 256; ++first_byte) {
      const std::string prefix = Digest{0, static_cast<std::uint64_t>(first_byte)}.str().substr(30);
      despite_damage([&] {
        for_each_entry(from, {.key_prefix = prefix}, [&](const EntrySummary& summary) {
          despite_damage([&] { copy_entry(from, to, summary, {}); });
        });
      });
    }
    despite_damage([&] { to.add_counters(from.counters()); });
  });
}

}  // namespace kjit::cache
