#pragma once

// A warm start on a CUDA device, beside the caches that NVIDIA's software has of its own.

#include <string>

namespace bench {

/// The program times one start when it is given this, a contender's name and its folder.
inline constexpr const char* warm_start_option = "--warm-start";
int run_warm_start(const std::string& contender, const std::string& folder);

}  // namespace bench
