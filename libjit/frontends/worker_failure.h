// Tells a compiler's own faults from those of the machine that it runs on.
#pragma once

#include <string>

#include "os/process.h"

namespace kjit::frontends {

/// Throws CompilerFailure unless this process can open a few more files. A search for compilers
/// would take those that it can't open for absent.
void require_descriptors();

/// Throws CompilerFailure if a job that failed with this log lacked descriptors, memory, or room
/// in the worker's temporary folder.
void blame_shortage(const std::string& compiler, const std::string& log,
                    const std::string& scratch_dir);

/// Throws CompilerFailure or ToolchainError for a worker that ended during a job.
[[noreturn]] void blame_death(const std::string& compiler, const os::Process::Ending& ending,
                              const std::string& printed, const std::string& scratch_dir);

}  // namespace kjit::frontends
