// Warnings and other messages, which go to stderr or to the host's callback.
#pragma once

#include <kjit/config.h>

#include <memory>
#include <string_view>

#include "base/text.h"

namespace spdlog {
class logger;
}

namespace kjit {

/// One engine's log. It touches none of spdlog's global state, which may be the host's.
class Log {
 public:
  explicit Log(const Config& config);

  bool enabled(LogLevel level) const { return level >= level_; }
  void debug(const auto&... parts) const { write(LogLevel::debug, parts...); }
  void info(const auto&... parts) const { write(LogLevel::info, parts...); }
  void warn(const auto&... parts) const { write(LogLevel::warning, parts...); }

 private:
  void write(LogLevel level, const auto&... parts) const {
    if (enabled(level)) send(level, concat(parts...));
  }
  void send(LogLevel level, std::string_view message) const;

  LogLevel level_;
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace kjit
