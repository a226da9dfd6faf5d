#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <mutex>

#include "os/files.h"

namespace kjit {
namespace {

// LogLevel is spdlog's list without `trace`, up to `error`.
spdlog::level::level_enum to_spdlog(LogLevel level) {
  return static_cast<spdlog::level::level_enum>(static_cast<int>(level) + 1);
}
LogLevel from_spdlog(spdlog::level::level_enum level) { return static_cast<LogLevel>(level - 1); }

class Sink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit Sink(std::function<void(LogLevel, std::string_view)> callback)
      : callback_(std::move(callback)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string_view text(message.payload.data(), message.payload.size());
    if (callback_) {
      callback_(from_spdlog(message.level), text);
      return;
    }
    const auto level = spdlog::level::to_string_view(message.level);
    os::write_stderr(
        concat("kjit: ", std::string_view(level.data(), level.size()), ": ", text, '\n'));
  }
  void flush_() override {}

  std::function<void(LogLevel, std::string_view)> callback_;
};

}  // namespace

Log::Log(const Config& config)
    : level_(config.log_level),
      logger_(std::make_shared<spdlog::logger>("kjit", std::make_shared<Sink>(config.log))) {
  logger_->set_level(spdlog::level::debug);
}

void Log::send(LogLevel level, std::string_view message) const {
  logger_->log(to_spdlog(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace kjit
