#include "frontends/worker/options.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace kjit::frontends {
namespace {

/// NVRTC doesn't check that a precompiled header is current, so kjit makes and checks its own.
bool controls_precompiled_headers(std::string_view option) {
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  return std::ranges::count(std::array{"pch", "pch-dir", "use-pch", "create-pch"},
                            split(option, '=')[0]) != 0;
}

}  // namespace

std::vector<std::string> compiler_options(const Job& job) {
  std::vector<std::string> options = job.options;
  std::erase_if(options, [](const std::string& option) {
    return option.starts_with(pre_include_option) || option.starts_with(compiler_option) ||
           (option.starts_with('-') && controls_precompiled_headers(option));
  });
  const auto sets_standard = [](const std::string& option) {
    return option.starts_with("-std") || option.starts_with("--std") ||
           option.starts_with("-cl-std");
  };
  if (std::ranges::none_of(options, sets_standard)) {
    options.emplace_back(job.language == Language::cuda ? "-std=c++17" : "-cl-std=CL1.2");
  }
  return options;
}

std::vector<std::string> clang_options(const Job& job) {
  std::vector<std::string> options;
  for (const std::string& option : compiler_options(job)) {
    const std::string_view word = std::string_view(option).substr(option.starts_with("--") ? 1 : 0);
    if (word == "-use_fast_math") {
      // NVRTC's trades accuracy only. `-ffast-math` would also assume away NaN and infinity.
      options.insert(options.end(), {"-fapprox-func", "-freciprocal-math"});
    } else if (word.starts_with("-fmad=")) {
      options.emplace_back(word == "-fmad=false" ? "-ffp-contract=off" : "-ffp-contract=fast");
    } else if (word.starts_with("-std=")) {
      options.emplace_back(word);
    } else if (word != "-default-device" && word != "-device-as-default-execution-space") {
      options.push_back(option);
    }
  }
  return options;
}

bool includes_by_option(const Job& job) {
  return std::ranges::any_of(compiler_options(job), [](const std::string& option) {
    return contains(option, "-include") || contains(option, "-imacros");
  });
}

std::vector<std::string> paths_in_options(const Job& job) {
  std::vector<std::string> paths;
  for (const std::string& option : compiler_options(job)) {
    if (option.starts_with("-D") || option.starts_with("--define-macro")) continue;
    // As in `-imacros/a.h`, `--include=/a.h` and `-Wp,-include,/a.h`.
    const std::string pieces = replace_all(option, "=", ",");
    for (const std::string_view piece : split(pieces, ',')) {
      const std::size_t start = piece.find('/');
      if (start != piece.npos && piece.find_first_not_of("/.", start) != piece.npos) {
        paths.emplace_back(piece.substr(start));
      }
    }
  }
  return paths;
}

}  // namespace kjit::frontends
