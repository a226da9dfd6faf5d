#pragma once

#include <kjit/array/runtime.h>
#include <kjit/error.h>

#include <optional>
#include <type_traits>
#include <variant>
#include <vector>

namespace kjit {

namespace runtime {
struct View;
}

/// An index or an axis is out of range.
class KJIT_API OutOfRange : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// A shape, strides or a list of axes. An array has at most 16 axes.
using Extents = std::vector<std::int64_t>;

/// As in Python: a negative end counts from the back, and one past the axis is clipped.
struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};
struct NewAxis {};
/// As many whole axes as the other indices leave.
struct Ellipsis {};
using Index = std::variant<std::int64_t, Slice, NewAxis, Ellipsis>;

/// A host number. Like Python's, it has a kind but no precision: it takes the array's.
class Scalar {
 public:
  template <class T, std::enable_if_t<dtype_of<T>().has_value(), int> = 0>
  Scalar(T number) {
    if constexpr (std::is_integral_v<T>) {
      widest_ = std::is_same_v<T, bool> ? bool_ : std::is_signed_v<T> ? int64 : uint64;
      integer_ = static_cast<std::uint64_t>(+number);
      real_ = static_cast<double>(number);
    } else if constexpr (std::is_floating_point_v<T>) {
      real_ = number;
    } else {
      widest_ = complex128;
      real_ = number.real();
      imaginary_ = number.imag();
    }
  }

 private:
  friend struct runtime::Inside;
  DType widest_ = float64;
  std::uint64_t integer_ = 0;
  double real_ = 0;
  double imaginary_ = 0;
};

class Operand;

/// A strided view of device memory. Copying the handle shares the elements, and `const` protects
/// only the handle. Safe to share between threads, as long as a write is not concurrent with any
/// other use.
///
/// Operations are queued on the thread's stream and return at once. One that throws
/// InvalidArgument has changed no array.
class KJIT_API Array {
 public:
  /// Copies elements that lie in row-major order.
  static Array from_host(const void* host, const Extents& shape, DType dtype,
                         const Runtime& on = {});
  /// Uses `memory` in place. Strides and the offset of the first element are in elements, and no
  /// strides means row-major. Every element must lie in `memory`. After the last view, `owner`
  /// is dropped by some later call that finds the array's work ended, and nothing waits for that.
  static Array wrap(const Buffer& memory, const Extents& shape, const Extents& strides = {},
                    std::int64_t offset = 0, const std::optional<Runtime>& on = {},
                    std::shared_ptr<void> owner = nullptr);

  DType dtype() const;
  const Extents& shape() const;
  const Extents& strides() const;
  std::size_t rank() const { return shape().size(); }
  std::int64_t size() const;
  const Runtime& runtime() const;
  bool is_contiguous() const;
  bool is_read_only() const;

  /// The elements of a contiguous array, for a kernel or a library to use on this thread's stream.
  Buffer buffer() const;
  /// The same for any array: all the memory that it views, and where in that it starts.
  Buffer memory() const;
  std::int64_t offset() const;

  /// A view. Each integer takes an axis away.
  Array index(const std::vector<Index>& indices) const;
  template <class... Indices>
  Array operator()(Indices... indices) const {
    return index({Index(indices)...});
  }

  /// Broadcasts and converts the source into these elements. The two may overlap.
  void assign(Operand source) const;
  /// `assign(function(*this, other))` in one kernel. A result of a higher kind, such as a float for
  /// an integer array, is refused.
  void update(Array (*function)(const Operand&, const Operand&), const Operand& other) const;

  /// A contiguous copy, there or on another device.
  Array copy() const { return copy_to(runtime()); }
  Array copy_to(const Runtime& destination) const;

  /// These wait for the elements, and give them in row-major order.
  void read(void* host, std::size_t bytes) const;
  template <class T>
  std::vector<T> to_vector() const {
    check_host_type(dtype_of<T>(), sizeof(T));
    std::vector<std::conditional_t<std::is_same_v<T, bool>, char, T>> host(
        static_cast<std::size_t>(size()));
    read(host.data(), host.size() * sizeof(T));
    if constexpr (std::is_same_v<T, bool>) {
      return {host.begin(), host.end()};
    } else {
      return host;
    }
  }
  /// The only element.
  template <class T>
  T item() const {
    check_host_type(dtype_of<T>(), sizeof(T));
    T element{};
    read(&element, sizeof element);
    return element;
  }

 private:
  friend struct runtime::Inside;
  explicit Array(std::shared_ptr<const runtime::View> view) : data_(std::move(view)) {}
  void check_host_type(std::optional<DType> dtype, std::size_t size) const;

  std::shared_ptr<const runtime::View> data_;
};

/// An array or a number, as an argument.
class Operand {
 public:
  Operand(Array array) : data_(std::move(array)) {}
  Operand(Scalar number) : data_(number) {}
  template <class T, std::enable_if_t<dtype_of<T>().has_value(), int> = 0>
  Operand(T number) : data_(Scalar(number)) {}

 private:
  friend struct runtime::Inside;
  std::variant<Array, Scalar> data_;
};

}  // namespace kjit
