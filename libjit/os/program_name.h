// The name by which a user knows a program, for the records of who compiled what.
#pragma once

#include <span>
#include <string>

namespace kjit::os {

/// Names the command of `kcache run`, for those of its processes that have no name of their own.
inline constexpr const char* job_variable = "_KJIT_JOB";

/// `train.py` for `python -u train.py`. Empty for a compiler, and for an interpreter with no
/// script.
std::string own_name_of(std::span<const std::string> command);

/// This process's own name, or else its job's, or else that of its executable.
const std::string& program_name();

}  // namespace kjit::os
