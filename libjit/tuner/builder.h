// Compiles and loads a round of variants.
#pragma once

#include <kjit/kernel.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tuner/services.h"

namespace kjit::tuner {

/// A kernel, or why there is none.
struct Built {
  std::optional<Kernel> kernel;
  std::string fault;
  bool is_undecided = false;  ///< The compiler died or ran out of time, or the device was full.
};

/// Compiles the specializations as a batch, if there is a target to compile for, and loads them on
/// several threads, since loading is OpenCL's slower stage. Nothing is left running on return.
/// `poll` is called ten times a second, and stops the work by throwing.
std::vector<Built> build_all(const Services& services, const Template& source,
                             const std::vector<Specialization>& specializations,
                             const Device& device, const std::optional<Target>& target,
                             const std::function<void()>& poll);

}  // namespace kjit::tuner
