#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench.h"

// The baseline for compiles: a vendor's library, called directly, one kernel to a program.
namespace bench {

/// Compiles a name expression of a source, and gives the code. Throws if it fails.
using BareCompiler = std::function<std::string(const std::string& source, const std::string& name)>;

/// Loads the compiler that kjit would use for this target into this process.
BareCompiler bare_compiler(const Target& target, bool with_own_cache = false);

/// One template's specializations.
struct Workload {
  Target target;
  Template source;
  std::vector<Specialization> specializations;
};
/// `small_nvrtc`, `small_hiprtc`, `cub` or `heavy`.
Workload workload(const std::string& name);
/// With a dtype and an integer as its arguments.
std::string name_expression(const Workload& work, const Specialization& specialization);

/// Runs this program in a new process, and tells whether it succeeded.
bool run_again(std::vector<std::string> arguments);

/// The program runs a workload's bare loop when it is given this and the workload's name.
inline constexpr const char* bare_loop_option = "--bare-loop";
int run_bare_loop(const std::string& name);

}  // namespace bench
