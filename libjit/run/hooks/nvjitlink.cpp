// nvJitLink compiles PTX as it is added, so the real linker gets no input until it is needed. Each
// is instead checked by a cached action of its own, so that a bad one fails where it would have.

#include <algorithm>

#include "base/limits.h"
#include "run/hooks/hooks.h"
#include "vendor/nvrtc.h"

namespace kjit::run {
namespace {

constexpr ToolKind tool = ToolKind::nvjitlink;

struct Linker {
  /// Each header is an input that the real linker lacks, as `link_verbatim` takes them.
  frontends::Invocation invocation;
  std::optional<Answer> answer{};
};

using Linkers = Handles<Linker>;

/// `Create` for both `nvJitLinkCreate` and `__nvJitLinkCreate_13_0`.
std::string_view function_of(std::string_view symbol) {
  constexpr std::string_view prefix = "nvJitLink";
  symbol.remove_prefix(symbol.find(prefix) + prefix.size());
  return symbol.substr(0, symbol.find('_'));
}

std::optional<Answer> serve_link(const Intercepted& call, frontends::Invocation invocation,
                                 frontends::Task task) {
  return serve(tool, [&](verbatim::Tools& tools) {
    Prepared prepared{verbatim::library_call(tool, std::move(invocation), os::absolute(".")),
                      tools.library(tool, call.library())};
    prepared.call.job.task = task;
    return prepared;
  });
}

/// Brings the real linker to where the caller believes that it is, and leaves the rest to it.
int hand_over(const Intercepted& call, const Linker& linker) {
  void* const handle = call.argument<void*>(0);
  Linkers::all().set(handle, nullptr);
  if (linker.invocation.headers.empty() && !linker.answer) return call.pass_for_status();
  const vendor::NvJitLink api{os::SharedLibrary(call.library())};
  for (const auto& [label, bytes] : linker.invocation.headers) {
    api.add(handle, std::stoi(label), bytes.c_str(), bytes.size(), &label[label.find(' ') + 1]);
  }
  if (linker.answer) api.complete(handle);
  return call.pass_for_status();
}

int create(const Intercepted& call) {
  const int status = call.pass_for_status();
  if (status != 0) return status;
  const char** const options = call.argument<const char**>(2);
  auto linker = std::make_shared<Linker>();
  linker->invocation.options.assign(options, options + call.argument<std::uint32_t>(1));
  Linkers::all().set(*call.argument<void**>(0), std::move(linker));
  return 0;
}

int add(const Intercepted& call, Linker& linker, const char* name,
        std::optional<std::string> bytes) {
  if (!bytes) {
    record_uncached(tool, "has an input that kjit can't read");
    return hand_over(call, linker);
  }
  std::pair input(concat(call.argument<int>(1), ' ', name != nullptr ? name : ""),
                  std::move(*bytes));
  const auto check = serve_link(call, {.headers = {input}, .options = linker.invocation.options},
                                frontends::Task::add_input);
  if (check && check->status == 0) {
    linker.invocation.headers.push_back(std::move(input));
    return 0;
  }
  // A crash must not be repeated in the program.
  if (check && check->find("ErrorLog") != nullptr) {
    linker.answer = check;
    return check->status;
  }
  if (check) record_uncached(tool, "has an input that the library refuses");
  return hand_over(call, linker);
}

}  // namespace

int hook_nvjitlink(Intercepted& call) {
  const std::string_view function = function_of(call.name());
  if (function == "Create") return create(call);
  if (function == "Destroy") {
    if (void** const handle = call.argument<void**>(0)) Linkers::all().set(*handle, nullptr);
    return call.pass_for_status();
  }
  const std::shared_ptr<Linker> linker = Linkers::all().find(call.argument<void*>(0));
  if (!linker) return call.pass_for_status();

  if (linker->answer) {
    if (const auto status = give_output(call, function, *linker->answer)) return *status;
    if (linker->answer->status != 0) {
      return function.starts_with("Get") ? call.pass_for_status() : linker->answer->status;
    }
  } else if (function == "AddData") {
    const char* const data = call.argument<const char*>(2);
    const auto size = call.argument<std::size_t>(3);
    const bool can_copy = data != nullptr && size > 0 && size < limits::binary_bytes;
    return add(call, *linker, call.argument<const char*>(4),
               can_copy ? std::optional(std::string(data, size)) : std::nullopt);
  } else if (function == "AddFile") {
    const char* const path = call.argument<const char*>(2);
    return add(call, *linker, path, path != nullptr ? os::read_file(path) : std::nullopt);
  } else if (function == "Complete") {
    linker->answer = serve_link(call, linker->invocation, frontends::Task::verbatim);
    return linker->answer ? linker->answer->status : hand_over(call, *linker);
  }
  record_uncached(tool, concat("calls nvJitLink", function));
  return hand_over(call, *linker);
}

}  // namespace kjit::run
