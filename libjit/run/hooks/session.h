// kjit inside another program: serves its calls, and keeps kjit's own faults from it.
#pragma once

#include <functional>
#include <optional>

#include "producers/verbatim/compile.h"
#include "run/journal.h"

namespace kjit::run {

using verbatim::Answer;
using verbatim::ToolKind;
using verbatim::Uncacheable;

struct Session {
  Session();
  ~Session() { services.read_ahead.stop(); }

  producers::Services services;
  verbatim::Tools tools{services.compilers, true};
};

/// A call holds the session, so that it finds it whole even while the program exits.
std::shared_ptr<Session> hold_session();

struct Prepared {
  verbatim::Call call;
  verbatim::ToolchainPtr tool;
};

/// Answers the call that `prepare` describes, and records the outcome. A miss under `forbid`, and a
/// compiler's crash, are answered as a failed compile. Nothing means that the real tool must run.
/// It throws nothing, and `prepare` may throw Uncacheable.
std::optional<Answer> serve(ToolKind tool,
                            const std::function<Prepared(verbatim::Tools&)>& prepare);

/// Records that a fault of kjit's sent a call to the real tool, with a warning for the first.
void report_fault(std::string_view tool, const std::exception& fault);

/// Finishes the writes and uploads, and ends the workers. `exit` does this too.
void end_session();

}  // namespace kjit::run
