#pragma once

#include <kjit/export.h>

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace kjit {

namespace runtime {

class KernelName;

/// While one is open, this thread's elementwise results are noted and not computed. Anything that
/// needs their elements, or would change what they are made from, computes them first.
class KJIT_API Fusion {
 public:
  Fusion();
  explicit Fusion(std::string_view name);
  Fusion(const Fusion&) = delete;
  Fusion& operator=(const Fusion&) = delete;
  ~Fusion();

  /// The outermost one computes the results that are still held.
  void close();
  /// Computes them now.
  static void flush();

 private:
  bool is_open_ = true;
  std::unique_ptr<KernelName> name_;
};

template <class Function>
struct Fused {
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const {
    Fusion fusion(name);
    if constexpr (std::is_void_v<std::invoke_result_t<Function&, Arguments...>>) {
      function(std::forward<Arguments>(arguments)...);
      fusion.close();
    } else {
      auto result = function(std::forward<Arguments>(arguments)...);
      fusion.close();
      return result;
    }
  }
  mutable Function function;
  std::string name{};
};

}  // namespace runtime

/// Gives a function that does what `function` does, bit for bit, but runs its elementwise
/// operations, and a reduction at their end, as one kernel.
///
///     auto distance = fuse([](const Array& a, const Array& b) { return sum(square(a - b), 1); });
///
/// `function` is called each time, so it may use any variable, branch or operation. Numbers reach
/// the kernel as arguments, and a new value compiles nothing.
template <class Function>
auto fuse(Function function) {
  return runtime::Fused<Function>{std::move(function)};
}

/// The same, with a name for its kernels in the cache's lists, in errors and in profilers.
template <class Function>
auto fuse(std::string name, Function function) {
  return runtime::Fused<Function>{std::move(function), std::move(name)};
}

}  // namespace kjit
