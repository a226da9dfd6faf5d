#pragma once

#include <memory>

#include "frontends/protocol.h"

namespace kjit::frontends {

/// One compiler, inside a worker.
class Frontend {
 public:
  virtual ~Frontend() = default;
  /// Throws InvalidArgument to reject the job, and any other Error if the compiler is unusable.
  virtual Reply run(const Job& job) = 0;
};

std::unique_ptr<Frontend> make_nvrtc(const Setup& setup);
std::unique_ptr<Frontend> make_hiprtc(const Setup& setup);
std::unique_ptr<Frontend> make_opencl_driver(const Setup& setup);

/// A worker's whole life: answers jobs until the host goes.
[[noreturn]] void serve(std::unique_ptr<Frontend> (*make)(const Setup&));

/// Keeps the named kernels, in that order. No names keeps all. Throws InvalidArgument, listing the
/// kernels that there are.
void select_kernels(Interface& interface, const std::vector<std::string>& names);

/// Runs one of the vendors' pairs of calls that give a size and then the bytes.
std::string fetch(void* program, int (*get_size)(void*, std::size_t*), auto* get) {
  std::size_t size = 0;
  if (get_size == nullptr || get_size(program, &size) != 0 || size == 0) return "";
  std::string bytes(size, '\0');
  return get(program, bytes.data()) == 0 ? bytes : "";
}

std::vector<const char*> c_strings(const std::vector<std::string>& strings);

}  // namespace kjit::frontends
