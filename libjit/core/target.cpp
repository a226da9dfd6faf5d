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

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Reads nvcc's `sm_90` and `compute_90`, and what other tools write for them: `sm90`, `sm-90`, the
/// compute capability `9.0`, and CMake's `90`, `90-real` and `90-virtual`.
std::optional<CudaArchitecture> cuda_architecture_of(std::string_view name) {
  bool is_ptx = remove_prefix(name, "compute");
  bool is_surely_cuda = is_ptx || remove_prefix(name, "sm");
  if (is_surely_cuda) {
    remove_prefix(name, "_") || remove_prefix(name, "-");
  } else if (name.ends_with("-real") || name.ends_with("-virtual")) {
    is_ptx = name.ends_with("-virtual");
    is_surely_cuda = true;
    name = name.substr(0, name.rfind('-'));
  }
  std::string number(name);
  if (const std::size_t dot = number.find('.'); dot != number.npos) {
    // A minor version is one digit.
    if (std::ranges::count_if(name.substr(dot), is_digit) != 1) return std::nullopt;
    number.erase(dot, 1);
    is_surely_cuda = true;
  }
  const auto cuda = CudaArchitecture::parse((is_ptx ? "compute_" : "sm_") + number);
  // AMD's processors start at gfx600, but gfx90a and sm_90a both exist.
  if (cuda && !is_surely_cuda && (cuda->number >= 600 || number == "90a")) return std::nullopt;
  return cuda;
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
  if (const auto cuda = cuda_architecture_of(name)) return {Backend::cuda, cuda->str()};
  if (auto amd = canonical_amd_name(name)) return {Backend::hip, std::move(*amd)};
  const char* const hint = name == "90a"            ? ": it may be sm_90a or gfx90a"
                           : name.ends_with("+ptx") ? ": a cubin and PTX are two targets"
                                                    : "";
  throw InvalidArgument(concat("unknown target ", in_quotes(text), hint,
                               "; valid ones look like sm_90, sm_90a, sm_100f, compute_90 (PTX), "
                               "gfx90a, gfx90a:xnack- and spirv64"));
}

}  // namespace kjit
