#include <kjit/error.h>
#include <kjit/target.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "core/architecture.h"

namespace kjit {
namespace {

/// The name with its features sorted, if it is well formed.
std::optional<std::string> canonical_amd_name(std::string_view name) {
  auto parts = split(name, ':');
  const std::string_view processor = parts[0];
  const auto is_hex = [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); };
  if (!processor.starts_with("gfx") || processor.size() < 6 || processor.size() > 7 ||
      !std::ranges::all_of(processor.substr(3), is_hex)) {
    return std::nullopt;
  }
  std::sort(parts.begin() + 1, parts.end());
  std::string_view previous;
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    if (!part->ends_with('+') && !part->ends_with('-')) return std::nullopt;
    const std::string_view feature = part->substr(0, part->size() - 1);
    if ((feature != "sramecc" && feature != "xnack") || feature == previous) return std::nullopt;
    previous = feature;
  }
  return join(parts, ":");
}

}  // namespace

std::string_view name_of(Backend backend) {
  switch (backend) {
    case Backend::cuda: return "cuda";
    case Backend::hip: return "hip";
    case Backend::opencl: break;
  }
  return "opencl";
}

Target::Target(Backend backend, std::string name)
    : backend_(backend),
      name_(std::move(name)),
      digest_(Hasher("target").add("name", name_).finish()) {}

Target Target::parse(std::string_view text) {
  const std::string name = lower(trim(text));
  if (name == "spirv64") return {Backend::opencl, name};
  if (const auto cuda = CudaArchitecture::parse(name)) return {Backend::cuda, cuda->str()};
  if (auto amd = canonical_amd_name(name)) return {Backend::hip, std::move(*amd)};
  throw InvalidArgument(concat("unknown target ", in_quotes(text),
                               "; valid ones look like sm_90, sm_90a, sm_100f, compute_90 (PTX), "
                               "gfx90a, gfx90a:xnack- and spirv64"));
}

}  // namespace kjit
