#include "frontends/worker/nvrtc_log.h"

#include <algorithm>

#include "base/text.h"

namespace kjit::frontends {
namespace {

constexpr std::string_view remark =
    "Remark: The warnings can be suppressed with \"-diag-suppress <warning-number>\"\n\n";

/// The C++ front end says which instantiation led to a diagnostic, if one did. CUDA's own checks,
/// numbered from 20000, and the later stages don't.
bool is_common(std::string_view diagnostic) {
  if (diagnostic.starts_with("__nv_name_map") || contains(diagnostic, "detected during"))
    return false;
  const std::string_view line = diagnostic.substr(0, diagnostic.find('\n'));
  constexpr std::string_view warning = "): warning #";
  const std::size_t at = line.find(warning);
  if (at == line.npos) return contains(line, "): error: ");
  return to_number<int>(split(line.substr(at + warning.size()), '-')[0]).value_or(20000) < 20000;
}

}  // namespace

std::string without_remark(std::string_view log) { return replace_all(log, remark, ""); }

std::string common_diagnostics(std::string_view log) {
  std::string common;
  while (!log.empty()) {
    const std::string_view one = log.substr(0, std::min(log.find("\n\n"), log.size()) + 2);
    if (one == remark || is_common(one)) common += one;
    log.remove_prefix(one.size());
  }
  return common;
}

}  // namespace kjit::frontends
