// What the adapters for Triton and Inductor call, through ctypes. They run in Pythons that need not
// have kjit's package.

#include <cxxabi.h>
#include <unistd.h>

#include "producers/cached_bytes.h"
#include "run/hooks/session.h"

namespace kjit::run {

using producers::NamedOutputs;

struct Request {
  const char* tool;
  const char* name;
  const char* key;
  const char* target;

  producers::BytesRequest as_bytes() const { return {name, key, tool, target}; }
};

enum Status { found, not_found, forbidden };

using Give = void(const char* name, const char* bytes, std::size_t size);

namespace {

struct Abandoned {};

/// A Python that is exiting ends any thread that calls into it, by an unwinding that would abort
/// the process here. The thread waits for the exit instead.
auto call_python(auto* function, auto... arguments) try {
  return function(arguments...);
} catch (abi::__forced_unwind&) {
  for (;;) ::pause();
}

Status hand_over(const Request& request, const producers::BytesResult& result, Give* give) {
  record(result.was_built ? Event::compile : Event::hit, request.tool, result.time);
  for (const auto& [name, bytes] : result.outputs) {
    call_python(give, name.c_str(), bytes.data(), bytes.size());
  }
  return found;
}

Status guarded(const Request& request, const auto& work) try {
  const std::shared_ptr<Session> session = hold_session();
  const Status status = work(session->services.cache);
  session->services.local.database.flush();  // A pool's workers are killed, and never exit.
  return status;
} catch (const std::exception& fault) {
  report_fault(request.tool, fault);
  return not_found;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// `build` adds the outputs, and returns false if the compile failed. For `forbidden`, the only
/// output is the reason.
Status kjit_run_cached(const Request* request, bool (*build)(NamedOutputs*), Give* give) {
  const auto call_build = [&] {
    NamedOutputs outputs;
    const auto start = os::Clock::now();
    if (call_python(build, &outputs)) return outputs;
    record(Event::compile, request->tool,
           std::chrono::duration_cast<std::chrono::microseconds>(os::Clock::now() - start));
    throw Abandoned{};
  };
  return guarded(*request, [&](actions::ActionCache& cache) {
    try {
      return hand_over(*request, producers::cached_bytes(cache, request->as_bytes(), call_build),
                       give);
    } catch (const CompileForbidden& error) {
      record(Event::forbidden, request->tool, {});
      call_python(give, "", error.what(), std::string_view(error.what()).size());
      return forbidden;
    } catch (const Abandoned&) {
      return not_found;
    }
  });
}

void kjit_run_add_output(NamedOutputs* outputs, const char* name, const char* bytes,
                         std::size_t size) {
  (*outputs)[name].assign(bytes, size);
}

Status kjit_run_get(const Request* request, Give* give) {
  return guarded(*request, [&](actions::ActionCache& cache) {
    const auto result = producers::find_replaceable(cache, request->as_bytes());
    return result ? hand_over(*request, *result, give) : not_found;
  });
}

Status kjit_run_put(const Request* request, const char* bytes, std::size_t size,
                    std::int64_t microseconds) {
  return guarded(*request, [&](actions::ActionCache& cache) {
    const std::chrono::microseconds time(microseconds);
    producers::store_replaceable(cache, request->as_bytes(), {{"", std::string(bytes, size)}},
                                 time);
    record(Event::compile, request->tool, time);
    return found;
  });
}
}
#pragma GCC visibility pop

}  // namespace kjit::run
