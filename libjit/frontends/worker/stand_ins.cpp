#include "frontends/worker/stand_ins.h"

#include <array>
#include <utility>

namespace kjit::frontends {
namespace {

constexpr auto aliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"algorithm", "algorithm.h"},
    {"array", "array.h"},
    {"cassert", "assert.h"},
    {"cfloat", "float.h"},
    {"cinttypes", "stdint.h"},
    {"climits", "limits.h"},
    {"cmath", "math.h"},
    {"complex", "complex.h"},
    {"cstddef", "stddef.h"},
    {"cstdint", "stdint.h"},
    {"cstdio", "stdlib.h"},
    {"cstdlib", "stdlib.h"},
    {"cstring", "stdlib.h"},
    {"cuda_runtime_api.h", "cuda_runtime.h"},
    {"device_functions.h", "cuda_runtime.h"},
    {"device_launch_parameters.h", "cuda_runtime.h"},
    {"functional", "algorithm.h"},
    {"initializer_list", "initializer_list.h"},
    {"inttypes.h", "stdint.h"},
    {"limits", "numeric_limits.h"},
    {"memory.h", "stdlib.h"},
    {"new", "new.h"},
    {"stdbool.h", "stddef.h"},
    {"stdio.h", "stdlib.h"},
    {"string.h", "stdlib.h"},
    {"tuple", "tuple.h"},
    {"type_traits", "type_traits.h"},
    {"utility", "utility.h"},
});

}  // namespace

std::string_view stand_in_for(std::string_view name) {
  for (const auto& [alias, header] : aliases) {
    if (alias == name) return header;
  }
  return name;
}

std::string_view stand_in_for_host_header(std::string_view name) {
  if (name.starts_with("cub/")) return "cub.h";
  if (name == "thrust/detail/config.h") return "thrust_config.h";
  if (name.starts_with("thrust/")) return "thrust.h";
  for (const std::string_view library :
       {"cublas", "cusolver", "cusparse", "cufft", "nccl", "hipblas"}) {
    if (name.starts_with(library)) return "numerical.h";
  }
  return "standard.h";
}

}  // namespace kjit::frontends
