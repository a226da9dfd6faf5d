#include <kjit/config.h>
#include <kjit/error.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home.h"

namespace kjit {
namespace {

template <class T>
using Choices = std::initializer_list<std::pair<std::string_view, T>>;

/// A number followed by one of `units`, multiplied out.
std::optional<double> quantity(std::string_view text, Choices<double> units) {
  const std::string lowered = lower(trim(text));
  const std::size_t end = std::min(lowered.find_first_not_of("0123456789."), lowered.size());
  const auto number = to_number<double>(std::string_view(lowered).substr(0, end));
  const std::string_view unit = trim(std::string_view(lowered).substr(end));
  for (const auto& [name, scale] : units) {
    if (number && unit == name) return std::ceil(*number * scale);
  }
  return std::nullopt;
}

template <class T>
T choose(std::string_view text, Choices<T> choices) {
  for (const auto& [name, value] : choices) {
    if (lower(text) == name) return value;
  }
  throw InvalidArgument(concat(in_quotes(text), " is not one of ",
                               join(choices, ", ", [](const auto& c) { return c.first; })));
}

bool parse_switch(std::string_view text) {
  return choose<bool>(text, {{"1", true},
                             {"true", true},
                             {"on", true},
                             {"yes", true},
                             {"0", false},
                             {"false", false},
                             {"off", false},
                             {"no", false}});
}

CompilePolicy parse_policy(std::string_view text) {
  using enum CompilePolicy;
  return choose<CompilePolicy>(text, {{"allow", allow}, {"warn", warn}, {"forbid", forbid}});
}

LogLevel parse_log_level(std::string_view text) {
  using enum LogLevel;
  return choose<LogLevel>(text, {{"debug", debug},
                                 {"info", info},
                                 {"warning", warning},
                                 {"warn", warning},
                                 {"error", error},
                                 {"off", off}});
}

unsigned parse_count(std::string_view text) {
  if (const auto count = to_number<unsigned>(text)) return *count;
  throw InvalidArgument(concat(in_quotes(text), " is not a whole number"));
}

std::string parse_text(std::string_view text) { return std::string(text); }

std::vector<std::string> parse_paths(std::string_view text) {
  std::vector<std::string> paths = os::path_list(text);
  for (std::string& path : paths) path = os::expand_home(path);
  return paths;
}

/// What an editor puts around the text is no part of the secret.
std::string read_key_file(std::string_view variable, const std::string& path) try {
  const std::string text = os::read_user_file(path, 1 << 20);
  const std::string_view key =
      trim(std::string_view(text).substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
  if (key.empty()) throw InvalidArgument(concat(in_quotes(path), " is empty"));
  return std::string(key);
} catch (const InvalidArgument& error) {
  throw InvalidArgument(concat(replace_all(error.what(), in_quotes(path), "the file that it names"),
                               "; a key itself goes in ", variable));
}

/// An unset or empty variable leaves the setting alone.
template <class Setting, class Parse>
void read(const char* variable, Setting& setting, Parse parse) {
  const std::string value = os::variable(variable);
  if (value.empty()) return;
  try {
    setting = parse(value);
  } catch (const InvalidArgument& error) {
    // A key or a password is easily put in the variable next to its own.
    const bool may_be_secret = contains(variable, "REMOTE") || contains(variable, "SIGN");
    throw InvalidArgument(concat(
        variable, ": ",
        may_be_secret ? replace_all(error.what(), in_quotes(value), "its value") : error.what()));
  }
}

void read_key(const char* variable, const char* file_variable, std::string& setting) {
  read(file_variable, setting,
       [&](const std::string& path) { return read_key_file(variable, path); });
  // Blanks must not pass for a key, nor switch off the one in the file.
  if (const std::string key(trim(os::variable(variable))); !key.empty()) setting = key;
}

}  // namespace

std::uint64_t parse_size(std::string_view text) {
  const auto bytes = quantity(text, {{"", 1},
                                     {"b", 1},
                                     {"k", 1e3},
                                     {"kb", 1e3},
                                     {"ki", 0x1p10},
                                     {"kib", 0x1p10},
                                     {"m", 1e6},
                                     {"mb", 1e6},
                                     {"mi", 0x1p20},
                                     {"mib", 0x1p20},
                                     {"g", 1e9},
                                     {"gb", 1e9},
                                     {"gi", 0x1p30},
                                     {"gib", 0x1p30},
                                     {"t", 1e12},
                                     {"tb", 1e12},
                                     {"ti", 0x1p40},
                                     {"tib", 0x1p40}});
  if (bytes && *bytes < 0x1p62) return static_cast<std::uint64_t>(*bytes);
  throw InvalidArgument(concat(in_quotes(text), " is not a size such as 500M or 2GiB"));
}

std::chrono::milliseconds parse_duration(std::string_view text) {
  constexpr double century = 100 * 365 * 86400e3;  // Clocks can add this without overflow.
  const auto count = quantity(text, {{"ms", 1},
                                     {"", 1e3},
                                     {"s", 1e3},
                                     {"m", 60e3},
                                     {"min", 60e3},
                                     {"h", 3600e3},
                                     {"d", 86400e3},
                                     {"w", 7 * 86400e3}});
  if (count) return std::chrono::milliseconds(static_cast<std::int64_t>(std::min(*count, century)));
  throw InvalidArgument(concat(in_quotes(text), " is not a duration such as 90s, 12h or 30d"));
}

Config Config::from_environment() {
  Config config;
  read("KJIT_CACHE_DIR", config.cache_dir, os::expand_home);
  read("KJIT_MEMORY_ONLY", config.memory_only, parse_switch);
  read("KJIT_CACHE_MAX_SIZE", config.max_cache_size, parse_size);
  read("KJIT_MAX_MEMORY_ENTRIES", config.max_memory_entries, parse_count);
  read("KJIT_TRUST_SHARED_CACHE", config.trust_shared_cache, parse_switch);
  read("KJIT_BUNDLES", config.bundles, parse_paths);
  read("KJIT_IMMUTABLE_DIRS", config.immutable_dirs, parse_paths);
  read("KJIT_REMOTE", config.remote.url, parse_text);
  read_key("KJIT_REMOTE_KEY", "KJIT_REMOTE_KEY_FILE", config.remote.key);
  read("KJIT_REMOTE_ALLOW_UNSIGNED", config.remote.allow_unsigned, parse_switch);
  read("KJIT_REMOTE_READ_ONLY", config.remote.read_only, parse_switch);
  read("KJIT_REMOTE_WITH_SOURCE", config.remote.with_source, parse_switch);
  read("KJIT_REMOTE_TIMEOUT", config.remote.timeout, parse_duration);
  read("KJIT_REMOTE_CA_FILE", config.remote.ca_file, os::expand_home);
  read("KJIT_REMOTE_CERT_FILE", config.remote.cert_file, os::expand_home);
  read("KJIT_REMOTE_CERT_KEY_FILE", config.remote.cert_key_file, os::expand_home);
  read_key("KJIT_SIGNING_KEY", "KJIT_SIGNING_KEY_FILE", config.signing_key);
  read_key("KJIT_TRUSTED_KEYS", "KJIT_TRUSTED_KEYS_FILE", config.trusted_keys);
  read("KJIT_REQUIRE_SIGNED_BUNDLES", config.require_signed_bundles, parse_switch);
  read("KJIT_COMPILE", config.compile, parse_policy);
  read("KJIT_RECOMPILE", config.recompile, parse_switch);
  read("KJIT_READ_AHEAD", config.read_ahead, parse_switch);
  read("KJIT_COMPILE_TIMEOUT", config.compile_timeout, parse_duration);
  read("KJIT_COMPILE_MEMORY", config.compile_memory_limit, parse_size);
  read("KJIT_MAX_COMPILES", config.max_compiles, parse_count);
  read("KJIT_WAIT_TIMEOUT", config.wait_timeout, parse_duration);
  read("KJIT_WORKER_IDLE_TIMEOUT", config.worker_idle_timeout, parse_duration);
  read("KJIT_NVRTC", config.nvrtc, os::expand_home);
  read("KJIT_HIPRTC", config.hiprtc, os::expand_home);
  read("KJIT_LOG", config.log_level, parse_log_level);
  return config;
}

}  // namespace kjit
