#pragma once

#include <kjit/export.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kjit {

enum class LogLevel { debug, info, warning, error, off };

enum class CompilePolicy { allow, warn, forbid };

/// The tier that machines share. docs/remote.md describes it.
struct RemoteConfig {
  /// `redis://`, `redis+sentinel://`, `s3://`, `http://`, `file://` or a form of these with TLS. If
  /// it is empty, a cache folder on a network file system is used as one; `none` prevents that.
  std::string url{};
  /// A shared secret that authenticates entries. `Config` has the settings for key pairs.
  std::string key{};
  /// Does without a key, so that whoever can write to the store can run code as this user.
  bool allow_unsigned = false;
  bool read_only = false;
  /// Whether uploads include generated sources, and compilers' warnings, which quote source. Source
  /// files and headers are never uploaded.
  bool with_source = true;
  /// How long the store may take to answer, besides the time that large entries need.
  std::chrono::milliseconds timeout = std::chrono::seconds(2);
  /// Certificate authorities to trust instead of the system's.
  std::string ca_file{};
  /// A client certificate in PEM form, and its private key unless that is in the same file.
  std::string cert_file{};
  std::string cert_key_file{};
};

/// An engine's settings. docs/settings.md gives each one's environment variable, but only
/// `from_environment` reads those.
struct KJIT_API Config {
  /// The defaults, overridden by the `KJIT_*` variables. Throws InvalidArgument for a bad value.
  static Config from_environment();

  /// Empty means `kjit` under `XDG_CACHE_HOME` or `~/.cache`.
  std::string cache_dir{};
  /// Keeps nothing on disk. Bundles and the remote tier are still used.
  bool memory_only = false;
  std::uint64_t max_cache_size = 5'000'000'000;
  /// How many kernels and binaries stay in memory, and with them their loaded modules.
  std::size_t max_memory_entries = 8192;
  /// Uses a cache folder even if other users can write to it, and so run code as this one.
  bool trust_shared_cache = false;
  std::vector<std::string> bundles{};
  /// Folders whose files never change. Each header in them is checked once per cache.
  std::vector<std::string> immutable_dirs{};
  RemoteConfig remote{};

  CompilePolicy compile = CompilePolicy::allow;
  /// Ignores stored entries: each kernel is compiled once by this engine, and replaces them.
  bool recompile = false;
  std::chrono::milliseconds compile_timeout = std::chrono::minutes(10);
  std::uint64_t compile_memory_limit = 8'000'000'000;
  /// Compiles at once on this node, across processes. Zero derives it from cores and memory.
  unsigned max_compiles = 0;
  /// Bounds every wait for another thread or process. After it, the engine goes ahead alone.
  std::chrono::milliseconds wait_timeout = std::chrono::minutes(10);
  std::chrono::milliseconds worker_idle_timeout = std::chrono::minutes(1);

  /// A compiler library's path or folder, or `none`. Empty searches the usual places.
  std::string nvrtc{};
  std::string hiprtc{};

  LogLevel log_level = LogLevel::warning;
  /// Receives messages instead of stderr, one at a time, on any thread. It must not call the
  /// engine.
  std::function<void(LogLevel, std::string_view)> log{};

  /// After a miss that others will follow, gets what the program asked for next last time.
  bool read_ahead = true;

  /// The text of a private Ed25519 key, which signs uploads and exported bundles.
  std::string signing_key{};
  /// The text of the public keys whose signatures are trusted, one after another.
  std::string trusted_keys{};
  /// Refuses a bundle unless a trusted key has signed it.
  bool require_signed_bundles = false;
};

/// Reads `500M`, `1.5G`, `2GiB` or a number of bytes. Throws InvalidArgument.
KJIT_API std::uint64_t parse_size(std::string_view text);

/// Reads `30d`, `12h`, `5m`, `250ms` or a number of seconds. Throws InvalidArgument.
KJIT_API std::chrono::milliseconds parse_duration(std::string_view text);

}  // namespace kjit
