#include "actions/trace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <nlohmann/json.hpp>

#include "base/finally.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home.h"
#include "os/program_name.h"
#include "os/threads.h"

namespace kjit::actions {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::ordered_json;

constexpr const char* trace_variable = "KJIT_TRACE";

std::string line_of(const Json& event) {
  return '\n' + event.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string read_at(const os::Descriptor& file, off_t place, std::size_t size) {
  std::string bytes(size, '\0');
  return ::pread(file.get(), bytes.data(), size, place) > 0 ? bytes : "";
}

/// Writes over the array's end, and ends it again.
void append(const std::string& path, const std::string& lines) {
  constexpr std::string_view ending = "\n]\n";
  const os::Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
  if (!file) throw os::SystemError("open");
  const auto deadline = os::deadline_after(2s);
  for (os::Backoff backoff; ::flock(file.get(), LOCK_EX | LOCK_NB) != 0; backoff.sleep()) {
    if (errno != EWOULDBLOCK || os::Clock::now() > deadline) throw os::SystemError("flock");
  }
  const auto unlock = finally([&] { ::flock(file.get(), LOCK_UN); });

  const off_t size = ::lseek(file.get(), 0, SEEK_END);
  const off_t end = size - std::ssize(ending);
  const bool has_events = read_at(file, 0, 8) == "[\n{\"ph\":";
  const bool is_trace = read_at(file, end, ending.size()) == ending && (has_events || end == 1);
  if (size != 0 && !is_trace) throw Error("it holds something other than a trace of kjit's");
  ::lseek(file.get(), has_events ? end : 0, SEEK_SET);
  if (!file.write(concat(has_events ? ',' : '[', lines, ending))) throw os::SystemError("write");
}

std::string outcome_of(std::span<Action* const> actions) {
  const auto hits =
      std::ranges::count_if(actions, [](Action* one) { return one->status.result != nullptr; });
  if (actions.size() > 1) return concat(hits, " hits");
  return hits > 0 ? "hit" : "miss";
}

}  // namespace

Span::Span(const Log& log, Step step, std::span<Action* const> actions, std::string_view detail)
    : log_(log), step_(step), actions_(actions), detail_(detail) {
  const char* const path = std::getenv(trace_variable);
  if (path != nullptr && *path != '\0' && !actions.empty()) start_ = cache::now_in_microseconds();
}

Span::~Span() {
  static std::atomic<bool> has_warned = false;
  if (start_ == 0) return;
  try {
    write();
  } catch (const std::exception& error) {
    if (has_warned.exchange(true)) return;
    log_.warn("can't add to the trace ", in_quotes(os::variable(trace_variable)), ": ",
              error.what());
  }
}

void Span::write() const {
  const std::int64_t duration = cache::now_in_microseconds() - start_;
  if (step_ == Step::wait && duration < 1000) return;  // Nobody was in its way.

  const Action& first = *actions_.front();
  constexpr std::array categories{"look-up", "wait", "compile"};
  const char* const category = categories.at(static_cast<std::size_t>(step_));
  const std::string more = actions_.size() > 1 ? concat(" and ", actions_.size() - 1, " more") : "";
  Json details{{"key", first.key.str()}};
  if (step_ == Step::look_up) details["outcome"] = outcome_of(actions_);
  if (step_ == Step::wait) details["for"] = detail_;

  const int process = ::getpid();
  std::string lines = line_of({{"ph", "X"},
                               {"cat", category},
                               {"name", concat(category, ": ", first.name(), more)},
                               {"ts", start_},
                               {"dur", duration},
                               {"pid", process},
                               {"tid", ::syscall(SYS_gettid)},
                               {"args", details}});
  static std::atomic<int> named_process = 0;
  if (named_process.exchange(process) != process) {
    lines += ',' + line_of({{"ph", "M"},
                            {"name", "process_name"},
                            {"pid", process},
                            {"args", {{"name", os::program_name()}}}});
  }
  append(os::expand_home(os::variable(trace_variable)), lines);
}

}  // namespace kjit::actions
