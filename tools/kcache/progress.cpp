#include "progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "output.h"

namespace kcache {
namespace {

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay() : is_terminal_(::isatty(STDERR_FILENO) != 0) {}

void ProgressDisplay::update(const kjit::Progress& progress) {
  const Clock::time_point now = Clock::now();
  if (!is_terminal_ && now - last_line_ < std::chrono::seconds(5)) return;
  last_line_ = now;

  std::string line = std::to_string(progress.finished()) + '/' + std::to_string(progress.total);
  // Hits take no time, so the pace is that of compiles alone.
  if (const std::size_t built = progress.compiled + progress.failed; built > 0) {
    const auto left = static_cast<double>(progress.total - progress.finished());
    line += ", " + format_duration((now - start_) * (left / static_cast<double>(built))) + " left";
  }
  if (progress.failed > 0) line += ", " + std::to_string(progress.failed) + " failed";
  if (!progress.running.empty()) line += ": " + printable(joined(progress.running, "; "));
  if (!is_terminal_) {
    std::cerr << "prewarm: " + line + '\n';
    return;
  }
  constexpr std::size_t bar_width = 20;
  std::string bar(bar_width * progress.finished() / std::max<std::size_t>(progress.total, 1), '#');
  bar.resize(bar_width, '.');
  std::cerr << '\r' + ('[' + bar + "] " + line).substr(0, terminal_width() - 1) + "\x1b[K";
}

void ProgressDisplay::clear() const {
  if (is_terminal_) std::cerr << "\r\x1b[K";
}

}  // namespace kcache
