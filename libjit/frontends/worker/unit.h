// The translation unit that a compiler is given: kjit's prelude, the defines, an `#include` of the
// user's source, and what makes the compiler describe each kernel.
#pragma once

#include <string>
#include <vector>

#include "formats/inspect.h"
#include "frontends/protocol.h"
#include "frontends/worker/file_view.h"
#include "frontends/worker/options.h"

namespace kjit::frontends {

/// The unit's start, which depends on no file of the user's.
std::string unit_prelude(const Job& job);
/// From the start to the end of the user's source. It has only preprocessor lines, so it can be
/// precompiled.
std::string unit_head(const Job& job, std::string_view source_path);
/// The rest.
std::string unit_tail(const Job& job);
/// The head in two parts, of which the first is the same for any values of the defines. They mean
/// what the head does only if no header in `includes` mentions a define.
std::string unit_includes(const Job& job, std::string_view includes);
std::string unit_after_includes(const Job& job, std::string_view source_path);

/// A name expression whose lowered name holds the kernel's parameters. For NVRTC.
std::string signature_expression(const std::string& kernel);
/// For clang and nvcc: a variable for each kernel, which has such a lowered name. For clang it
/// points to the kernel. For nvcc a second one, in `__names`, has the kernel in its own name.
std::string kernel_table(const Job& job);
/// Which of the job's kernels a variable of that table is for. Nothing for other symbols.
std::optional<std::size_t> kernel_table_index(std::string_view symbol,
                                              std::string_view table = "__table");
std::vector<Parameter> parameters_in(std::string_view signature_symbol);

/// The kernel `lowered_name` of some code, with the name and parameters that the source gave it.
KernelInfo describe_kernel(const formats::Contents& contents, const std::string& name,
                           std::string_view lowered_name, std::string_view signature_symbol);

}  // namespace kjit::frontends
