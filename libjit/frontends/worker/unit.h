// The translation unit that a compiler is given: kjit's prelude, the defines, an `#include` of the
// user's source, and what makes the compiler describe each kernel.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/inspect.h"
#include "frontends/protocol.h"
#include "frontends/worker/file_view.h"
#include "frontends/worker/options.h"

namespace kjit::frontends {

/// Up to the end of the user's source. It has only preprocessor lines, so it can be precompiled.
std::string unit_head(const Job& job, const FileView& files);
/// The rest.
std::string unit_tail(const Job& job);

/// A name expression whose lowered name holds the kernel's parameters. For NVRTC.
std::string signature_expression(const std::string& kernel);
/// For clang: a variable for each kernel, which points to it and has such a lowered name.
std::string kernel_table(const Job& job);
/// Which of the job's kernels a variable of that table is for. Nothing for other symbols.
std::optional<std::size_t> kernel_table_index(std::string_view symbol);
std::vector<Parameter> parameters_in(std::string_view signature_symbol);

/// The kernel `lowered_name` of some code, with the name and parameters that the source gave it.
KernelInfo describe_kernel(const formats::Contents& contents, const std::string& name,
                           std::string_view lowered_name, std::string_view signature_symbol);

/// Compiles CUDA C++. A source that counts on nvcc's implicit headers gets them at a second try. If
/// the job names no kernel, a first pass finds them, and a second gets their parameter types.
///
/// A batch is built only as each of its requests would be alone. `common_part` gives the part of
/// its log that they would all get. By default that is the log of a compile with none of them.
Reply compile_cuda(Job job, const std::function<Reply(const Job&)>& compile,
                   std::string (*common_part)(std::string_view log) = nullptr);

}  // namespace kjit::frontends
