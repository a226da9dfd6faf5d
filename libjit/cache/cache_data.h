// The inside of a Cache, the handle that inspects and maintains a local cache or a bundle.
#pragma once

#include <kjit/cache.h>

#include "base/text.h"
#include "cache/database.h"
#include "cache/transfer.h"

namespace kjit {

struct Cache::Data {
  /// For the bundle at `path`. The settings say whether it must be signed, and how to warn of one
  /// that anyone can change.
  KJIT_HIDDEN static std::unique_ptr<Data> of_bundle(const std::string& path, const Config& config);

  std::string path;
  Config config;
  std::chrono::milliseconds patience{};
  std::optional<cache::Database> database;
  std::optional<cache::Connection> bundle;

  /// Gives errors the cache's name, and the remedy.
  void attempt(const auto& action) const {
    try {
      action();
    } catch (const cache::Damaged& error) {
      throw CacheError(concat(in_quotes(path), " is damaged (", error.what(), ')',
                              database ? "; run `kcache verify --repair`" : ""));
    } catch (const CacheError& error) {
      throw CacheError(concat("can't use ", in_quotes(path), ": ", error.what()));
    }
  }

  void read_unexplained(const cache::Database::Work& work) {
    if (database) return database->read(patience, work);
    cache::Store store(*bundle);
    work(store);
  }
  void read(const cache::Database::Work& work) {
    attempt([&] { read_unexplained(work); });
  }
  cache::Database& writable() {
    if (!database) throw CacheError(concat(in_quotes(path), " is a bundle, which never changes"));
    return *database;
  }
  void write(const cache::Database::Work& work) {
    cache::Database& target = writable();
    attempt([&] { target.write(patience, work); });
  }
  /// `work` may run twice.
  void write_to_free(const cache::Database::Work& work) {
    cache::Database& target = writable();
    attempt([&] { target.write_to_free(patience, work); });
  }
  void give_space_back() {
    attempt([&] { database->give_space_back(patience); });
  }

  /// Visits pages outside any transaction, so that the visitor may use the cache.
  void for_each_page(const EntryFilter& filter, const auto& visit) {
    std::vector<EntrySummary> page;
    cache::Shares shares;
    do {
      read([&](cache::Store& store) {
        page = store.list(filter, page.empty() ? nullptr : &page.back(), cache::entries_per_page);
        store.connection().snapshot([&] { shares.divide_code(store, page); });
      });
      if (!page.empty()) visit(page);
    } while (page.size() == cache::entries_per_page);
  }
};

inline void tally(CacheUsage& total, const EntrySummary& entry) {
  ++total.entries;
  total.bytes += entry.bytes;
}

}  // namespace kjit
