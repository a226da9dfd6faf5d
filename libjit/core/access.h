// The library's way into its public handles.
#pragma once

#include <kjit/key.h>

#include <utility>

namespace kjit {

/// The one friend of the public handles: how the library makes them and looks inside.
struct Access {
  template <class Handle>
  struct DataOf {
    using Type = typename Handle::Data;
  };

  template <class Handle, class... Args>
  static Handle make(Args&&... args) {
    return Handle(std::forward<Args>(args)...);
  }

  static const auto& data(const auto& handle) { return handle.data_; }
  static Digest digest(const auto& target) { return target.digest_; }
  static void* const& address(const auto& buffer) { return buffer.address_; }
};

template <class Handle>
using DataOf = typename Access::DataOf<Handle>::Type;

}  // namespace kjit
