// The source of the arrays' kernels.
#pragma once

#include <span>
#include <string_view>

namespace kjit::runtime {

struct KernelFile {
  std::string_view name;
  std::string_view content;
};

/// The files under kernels/, embedded by the build.
std::span<const KernelFile> kernel_files();

}  // namespace kjit::runtime
