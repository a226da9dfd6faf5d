#include "run/hooks/hooks.h"

#include "frontends/verbatim_outputs.h"

namespace kjit::run {
namespace {

ToolKind tool_of(std::string_view function) {
  if (function.starts_with("cl")) return ToolKind::opencl;
  if (function.starts_with("hiprtc")) return ToolKind::hiprtc;
  return contains(function, "nvJitLink") ? ToolKind::nvjitlink : ToolKind::nvrtc;
}

kjit_word dispatch(Intercepted& call) {
  const ToolKind tool = tool_of(call.name());
  try {
    if (tool == ToolKind::opencl) return hook_opencl(call);
    return static_cast<kjit_word>(tool == ToolKind::nvjitlink ? hook_nvjitlink(call)
                                                              : hook_rtc(call, tool));
  } catch (const std::exception& fault) {
    report_fault(name_of(tool), fault);
    return call.pass();
  }
}

}  // namespace

std::optional<int> give_output(const Intercepted& call, std::string_view function,
                               const Answer& answer) {
  if (!function.starts_with("Get")) return std::nullopt;
  const bool is_size = function.ends_with("Size");
  const std::string_view name = function.substr(3, function.size() - (is_size ? 7 : 3));
  if (const std::string* status = answer.find(frontends::outputs::refusal(name))) {
    return to_number<int>(*status);
  }
  const std::string* const bytes = answer.find(name);
  if (bytes == nullptr) return std::nullopt;
  // The library knows what it says to a null pointer.
  if (call.argument<void*>(1) == nullptr)
    return bytes->empty() && !is_size ? 0 : call.pass_for_status();
  if (is_size) {
    *call.argument<std::size_t*>(1) = bytes->size();
  } else {
    bytes->copy(call.argument<char*>(1), bytes->size());
  }
  return 0;
}

}  // namespace kjit::run

extern "C" [[gnu::visibility("default")]] kjit_word kjit_run_call(const kjit_hook* hook,
                                                                  const kjit_word* words) {
  // kjit's own calls come through the stubs too, and so do those that a library makes of itself.
  static thread_local bool is_inside = false;
  if (is_inside) return kjit_call_real(hook, words);
  kjit::run::Intercepted call(*hook, words);
  is_inside = true;
  const kjit_word result = kjit::run::dispatch(call);
  is_inside = false;
  if (call.afterwards) call.afterwards();
  return result;
}
