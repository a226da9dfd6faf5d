#pragma once

#include <kjit/binary.h>
#include <kjit/config.h>
#include <kjit/export.h>
#include <kjit/key.h>
#include <kjit/stats.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kjit {

/// Selects the entries that match every field that is set.
struct EntryFilter {
  std::string key_prefix{};
  std::string target{};
  std::string entry{};
  /// Not used for this long.
  std::optional<std::chrono::milliseconds> older_than{};
};

struct EntrySummary {
  Key key{};
  std::int64_t id = 0;  ///< Tells apart the entries of one key.
  std::string file{};
  std::string entry{};
  std::string specialization{};
  std::string target{};
  std::uint64_t bytes = 0;  ///< Of its code, or its share where several entries have one binary.
  std::chrono::system_clock::time_point last_used{};
};

struct EntryDetails {
  struct Dependency {
    std::string root;  ///< `source`, `include 1`, `toolchain` or `absolute`.
    std::string path;
    std::optional<Digest> content;  ///< Empty for a file that must not exist.
  };

  /// Its `recipe()` carries the stored headers, so it compiles without the source tree. It is
  /// null if the source was left out of a bundle.
  Binary binary;
  std::vector<Dependency> dependencies;
  std::chrono::system_clock::time_point created;
  std::chrono::microseconds compile_time;
};

struct CacheUsage {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

struct BundleOptions {
  EntryFilter filter{};
  /// Keeps only the most recently used entries whose code fits.
  std::optional<std::uint64_t> max_bytes{};
  /// Without source a bundle still serves, but can't be compiled for other targets.
  bool with_source = true;
};

struct Verification {
  std::uint64_t entries = 0;
  std::uint64_t damaged = 0;
  std::vector<std::string> problems{};  ///< The first hundred.
};

/// Inspects and maintains a local cache or a bundle, while engines use it. One thread at a time.
/// Every call throws CacheError if it can't do its job.
class KJIT_API Cache {
 public:
  /// The local cache that an Engine with these settings uses.
  explicit Cache(const Config& config = Config::from_environment());
  /// A cache folder or a bundle file that exists.
  static Cache open(const std::string& path);
  Cache(Cache&& other) noexcept;
  Cache& operator=(Cache&& other) noexcept;
  ~Cache();

  const std::string& path() const;
  bool is_bundle() const;
  /// The entries, and the size on disk.
  CacheUsage usage() const;
  Stats stats() const;

  /// Visits entries in the order of their keys, in constant memory.
  void list(const EntryFilter& filter, const std::function<void(const EntrySummary&)>& visit) const;
  EntryDetails details(const EntrySummary& entry) const;

  /// These return the entries that go, and their code's size. A dry run removes nothing.
  CacheUsage purge(const EntryFilter& filter, bool dry_run = false);
  /// Removes the least recently used entries until the cache fits.
  CacheUsage shrink(std::uint64_t max_bytes, bool dry_run = false);

  /// Checks the database and every checksum. Repairing removes what is damaged, and keeps the rest.
  Verification verify(bool repair = false);

  /// Writes a compressed, immutable bundle, replacing `path` only when it is complete. It is signed
  /// if this cache's settings have a signing key.
  CacheUsage export_bundle(const std::string& path, const BundleOptions& options = {}) const;
  /// Merges bundles, after checking all of them. Returns what was added.
  CacheUsage import_bundles(const std::vector<std::string>& paths);

 private:
  friend struct Access;
  friend class RemoteCache;
  struct Data;
  KJIT_HIDDEN explicit Cache(std::unique_ptr<Data> data);

  std::unique_ptr<Data> data_;
};

/// Inspects and maintains the remote tier's store, while engines use it. One thread at a time.
/// Every call that needs the store throws CacheError if it can't do its job.
class KJIT_API RemoteCache {
 public:
  /// The store that an Engine with these settings uses, if any. Nothing is contacted yet.
  /// Throws InvalidArgument.
  static std::optional<RemoteCache> open(const Config& config = Config::from_environment());
  RemoteCache(RemoteCache&& other) noexcept;
  RemoteCache& operator=(RemoteCache&& other) noexcept;
  ~RemoteCache();

  /// Without its user and password.
  const std::string& url() const;
  /// Reads from the store and, unless the settings say read-only, writes and removes a trial.
  void check();
  /// The requests that it has binaries for, counted once for each compiler, and its size.
  /// Nothing for HTTP, which can't list.
  std::optional<CacheUsage> usage();

  /// Uploads the entries that the store lacks. Returns them, and their code's size.
  CacheUsage push(const Cache& from, const EntryFilter& filter = {});
  /// Like `Cache::purge`, but `older_than` counts from an entry's compile. Over HTTP it finds only
  /// the keys that the local cache has, or one that the filter spells in full.
  CacheUsage purge(const EntryFilter& filter, bool dry_run = false);

 private:
  struct Data;
  KJIT_HIDDEN explicit RemoteCache(std::unique_ptr<Data> data);

  std::unique_ptr<Data> data_;
};

}  // namespace kjit
