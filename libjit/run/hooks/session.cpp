#include "run/hooks/session.h"

#include "frontends/verbatim_outputs.h"
#include "os/environment.h"
#include "os/fork.h"

namespace kjit::run {
namespace {

namespace outputs = frontends::outputs;

/// A program that waits for all its children waits for an idle worker too.
Config hosted_config() {
  Config config = Config::from_environment();
  if (os::variable("KJIT_WORKER_IDLE_TIMEOUT").empty()) {
    config.worker_idle_timeout = std::chrono::seconds(5);
  }
  return config;
}

struct Process {
  static unsigned generation_now() { return os::fork_generation() + os::descriptor_generation(); }

  const unsigned generation = generation_now();
  std::mutex mutex;
  std::shared_ptr<Session> session;
};

/// A forked child makes its own, and so does a program that has closed kjit's descriptors.
Process& this_process() {
  static std::atomic<Process*> current = [] {
    os::watch_forks();
    os::watch_descriptors();
    return new Process;
  }();
  Process* known = current;
  if (known->generation == Process::generation_now()) return *known;
  auto fresh = std::make_unique<Process>();
  if (!current.compare_exchange_strong(known, fresh.get())) return *known;
  os::abandon(known);
  return *fresh.release();
}

/// How a tool says that the source doesn't compile.
struct Failing {
  int status;
  std::string_view log;
};

Failing failing_of(ToolKind tool) {
  switch (tool) {
    case ToolKind::nvrtc:
    case ToolKind::hiprtc: return {6, outputs::of_nvrtc[0]};         // NVRTC_ERROR_COMPILATION
    case ToolKind::nvjitlink: return {6, outputs::of_nvjitlink[0]};  // NVJITLINK_ERROR_INTERNAL
    case ToolKind::opencl: return {-11, outputs::opencl_log};        // CL_BUILD_PROGRAM_FAILURE
    case ToolKind::ptxas: return {255, outputs::standard_error};
    default: return {1, outputs::standard_error};
  }
}

Answer failure(ToolKind tool, const Error& error) {
  const auto [status, log] = failing_of(tool);
  std::string text = concat("kjit: error: ", error.what(), '\n');
  if (!is_command(tool)) text += '\0';
  return {status, {{std::string(log), std::move(text)}}};
}

/// Any other status may be about the worker, and not about the call.
bool is_about_source(ToolKind tool, int status) {
  return status == 0 || status == failing_of(tool).status || is_command(tool) ||
         tool == ToolKind::nvjitlink;
}

}  // namespace

Session::Session() : services(hosted_config()) {}

std::shared_ptr<Session> hold_session() {
  Process& process = this_process();
  const std::lock_guard lock(process.mutex);
  if (!process.session) {
    process.session = std::make_shared<Session>();
    std::atexit(end_session);
  }
  return process.session;
}

std::optional<Answer> serve(ToolKind tool,
                            const std::function<Prepared(verbatim::Tools&)>& prepare) {
  const auto start = os::Clock::now();
  try {
    const std::shared_ptr<Session> session = hold_session();
    auto [call, toolchain] = prepare(session->tools);
    const bool is_counted = call.job.task != frontends::Task::add_input;
    verbatim::Outcome outcome =
        verbatim::compile(session->services, session->tools, std::move(call), toolchain);
    if (!is_about_source(tool, outcome.answer.status)) {
      throw Uncacheable(concat("is refused with status ", outcome.answer.status));
    }
    if (!outcome.objection.empty()) {
      record_uncached(tool, outcome.objection);
    } else if (is_counted) {
      record(outcome.was_compiled ? Event::compile : Event::hit, name_of(tool), outcome.time);
    }
    return std::move(outcome.answer);
  } catch (const Uncacheable& objection) {
    record_uncached(tool, objection.what());
  } catch (const CompileForbidden& error) {
    record(Event::forbidden, name_of(tool), {});
    return failure(tool, error);
  } catch (const CompilerFailure& error) {
    record(Event::compile, name_of(tool),
           std::chrono::duration_cast<std::chrono::microseconds>(os::Clock::now() - start));
    return failure(tool, error);
  } catch (const std::exception& fault) {
    report_fault(name_of(tool), fault);
  }
  return std::nullopt;
}

void report_fault(std::string_view tool, const std::exception& fault) {
  static std::atomic<bool> has_warned = false;
  record(Event::uncached, tool, {}, "met an error in kjit or its settings");
  if (has_warned.exchange(true) || lower(os::variable("KJIT_LOG")) == "off") return;
  os::write_stderr(
      concat("kjit: warning: a call of ", tool, " is not cached: ", fault.what(), '\n'));
}

void end_session() {
  std::shared_ptr<Session> last;  // It ends after the lock is released.
  Process& process = this_process();
  const std::lock_guard lock(process.mutex);
  last.swap(process.session);
}

}  // namespace kjit::run
