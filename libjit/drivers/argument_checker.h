// Checks a launch's arguments.
#pragma once

#include <kjit/kernel.h>

#include <cstdint>
#include <vector>

#include "drivers/driver.h"

namespace kjit {

/// Holds a launch's arguments against a kernel's parameters, and lays them out for a driver.
class ArgumentChecker {
 public:
  /// `kernel` is one of the binary's.
  ArgumentChecker(Binary binary, const KernelInfo& kernel, const drivers::Context& context);

  /// The parameters that a caller passes.
  std::size_t count() const { return rules_.size(); }

  /// Fills `count()` items of each array. The values point into the arguments and the buffers.
  /// Throws InvalidArgument, naming the argument.
  void lay_out(const Argument* arguments, std::size_t given, void** values,
               drivers::Location* buffers) const;

 private:
  struct Rule {
    Parameter parameter;
    /// For an integer, its range. Otherwise empty, so that no integer fits.
    std::int64_t lowest = 1;
    std::uint64_t highest = 0;
  };

  bool accepts(const Rule& rule, const Argument& argument) const;
  [[noreturn]] void refuse(std::size_t index, const Argument& argument) const;

  Binary binary_;
  const KernelInfo& kernel_;
  const drivers::Context& context_;
  std::vector<Rule> rules_;
};

}  // namespace kjit
