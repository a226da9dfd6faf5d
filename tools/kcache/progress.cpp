#include "progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>

#include "output.h"

namespace kcache {
namespace {

std::atomic<bool> interrupted{false};

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay(std::string command)
    : command_(std::move(command)), is_terminal_(::isatty(STDERR_FILENO) != 0) {}

void ProgressDisplay::update(const kjit::Progress& progress) {
  std::string line;
  // Hits take no time, so the pace is that of compiles alone.
  if (const std::size_t built = progress.compiled + progress.failed; built > 0) {
    const auto left = static_cast<double>(progress.total - progress.finished());
    line += ", " + format_duration((Clock::now() - start_) * (left / static_cast<double>(built))) +
            " left";
  }
  if (progress.failed > 0) line += ", " + std::to_string(progress.failed) + " failed";
  if (!progress.running.empty()) line += ": " + joined(progress.running, "; ");
  update(progress.finished(), progress.total, line);
}

void ProgressDisplay::update(std::size_t done, std::size_t total, const std::string& details) {
  const Clock::time_point now = Clock::now();
  if (!is_terminal_ && now - last_line_ < std::chrono::seconds(5)) return;
  last_line_ = now;

  const std::string line = std::to_string(done) + '/' + std::to_string(total) + printable(details);
  if (!is_terminal_) {
    std::cerr << command_ + ": " + line + '\n';
    return;
  }
  constexpr std::size_t bar_width = 20;
  std::string bar(bar_width * done / std::max<std::size_t>(total, 1), '#');
  bar.resize(bar_width, '.');
  std::cerr << '\r' + ('[' + bar + "] " + line).substr(0, terminal_width() - 1) + "\x1b[K";
}

void ProgressDisplay::clear() const {
  if (is_terminal_) std::cerr << "\r\x1b[K";
}

void ProgressDisplay::warn(std::string_view message) const {
  clear();
  std::cerr << "kcache: " + printable(message, true) + '\n';
}

void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

bool is_interrupted() { return interrupted; }

}  // namespace kcache
