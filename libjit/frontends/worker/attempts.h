// The runs of a compiler that one job of CUDA C++ may take.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "frontends/protocol.h"
#include "frontends/worker/snapshot.h"

namespace kjit::frontends {

/// One run. It may throw InvalidArgument in place of a rejection.
using CompileOnce = std::function<Reply(const Job&)>;

/// Compiles the source as it stands, and if that fails, as nvcc would see it. If the
/// job names no kernel, one run finds them, and another gets their parameter types.
///
/// A batch is built only as each of its requests would be alone. `common_part` gives the part of
/// its log that they would all get. By default that is the log of a compile with none of them.
Reply compile_cuda(const Setup& setup, Job job, Snapshot& snapshot, const CompileOnce& compile,
                   std::string (*common_part)(std::string_view log) = nullptr);

}  // namespace kjit::frontends
