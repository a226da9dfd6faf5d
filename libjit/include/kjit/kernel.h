#pragma once

#include <kjit/binary.h>
#include <kjit/device.h>
#include <kjit/dtype.h>
#include <kjit/export.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kjit {

/// Extents of a grid or block. They are wide and signed so that a wrong one is refused at the
/// launch instead of wrapping around.
struct Dim3 {
  template <class X, class Y = int, class Z = int, std::enable_if_t<std::is_integral_v<X>, int> = 0>
  constexpr Dim3(X x_extent, Y y_extent = 1, Z z_extent = 1)
      : x(static_cast<std::int64_t>(x_extent)),
        y(static_cast<std::int64_t>(y_extent)),
        z(static_cast<std::int64_t>(z_extent)) {}
  std::int64_t x, y, z;
};

struct LaunchConfig {
  Dim3 grid = 1;  ///< In blocks. An empty grid launches nothing.
  Dim3 block = 1;
  std::size_t shared = 0;  ///< Bytes of `extern __shared__` memory.
  std::optional<Stream> stream{};
  std::optional<Dim3> cluster{};  ///< In blocks. Needs sm_90.
  bool cooperative = false;       ///< Lets the whole grid synchronize. Needs CUDA.
  bool dependent = false;         ///< May start before the previous kernel ends. Needs sm_90.
};

/// The size of an OpenCL C kernel's `__local` pointer parameter.
struct LocalMemory {
  std::size_t bytes;
};

/// One argument of a launch. It copies numbers and pointers, but only refers to a Buffer or a
/// struct, which must live until `launch` returns.
class Argument {
 public:
  Argument(const Buffer& buffer) : kind_(Kind::buffer), data_(&buffer) {}
  Argument(std::nullptr_t) : kind_(Kind::address) {}
  Argument(LocalMemory memory) : kind_(Kind::local_memory), bits_(memory.bytes) {}

  /// An address that the device can reach.
  template <class T>
  Argument(T* address)
      : kind_(Kind::address),
        dtype_(dtype_of<T>()),
        is_const_(std::is_const_v<T>),
        bits_(reinterpret_cast<std::uintptr_t>(address)) {}

  template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
  Argument(T number) : dtype_(dtype_of<T>()), size_(sizeof(T)) {
    static_assert(sizeof(T) <= sizeof(bits_), "no device has a number this wide");
    if constexpr (std::is_enum_v<T>) {
      *this = Argument(static_cast<std::underlying_type_t<T>>(number));
    } else if constexpr (std::is_floating_point_v<T>) {
      kind_ = Kind::floating;
      std::memcpy(&bits_, &number, sizeof(T));
    } else {
      kind_ = std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer;
      bits_ = static_cast<std::uint64_t>(number);
    }
  }

  template <class T, std::enable_if_t<std::is_class_v<T> || std::is_union_v<T>, int> = 0>
  Argument(const T& structure) : Argument(&structure, sizeof(T)) {
    static_assert(std::is_trivially_copyable_v<T>,
                  "a kernel takes plain structs; put a container's elements in a Buffer");
  }

  /// A struct whose type is known only at run time.
  static Argument bytes(const void* data, std::size_t size) { return {data, size}; }

 private:
  friend class ArgumentChecker;
  enum class Kind : std::uint8_t {
    signed_integer,
    unsigned_integer,
    floating,
    address,
    buffer,
    structure,
    local_memory,
  };
  Argument(const void* data, std::size_t size) : kind_(Kind::structure), size_(size), data_(data) {}

  Kind kind_{};
  std::optional<DType> dtype_;
  bool is_const_ = false;
  std::size_t size_ = sizeof(void*);
  std::uint64_t bits_ = 0;
  const void* data_ = nullptr;
};

/// A kernel loaded on a device. Cheap to copy, safe to share, and it may outlive its Engine.
class KJIT_API Kernel {
 public:
  /// Checks the arguments and the grid, then starts the kernel and returns. A failed check throws
  /// InvalidArgument and launches nothing.
  template <class... Args>
  void launch(const LaunchConfig& config, const Args&... arguments) const {
    const std::array<Argument, sizeof...(Args)> list{Argument(arguments)...};
    launch_list(config, list.data(), list.size());
  }

  /// The same, for a list built at run time.
  void launch(const LaunchConfig& config, const std::vector<Argument>& arguments) const {
    launch_list(config, arguments.data(), arguments.size());
  }

  /// Checks the grid but not the arguments: `values[i]` points to the bytes of parameter `i`.
  void launch_unchecked(const LaunchConfig& config, void** values) const;

  const KernelInfo& info() const;
  const Binary& binary() const;
  Device device() const;

  /// The largest block that this kernel can run on its device.
  std::uint32_t max_threads() const;
  /// How many blocks fit on one multiprocessor at once. OpenCL doesn't tell, and throws.
  std::uint32_t occupancy(std::uint32_t block_threads, std::size_t shared = 0) const;

  /// The `CUfunction`, `hipFunction_t` or `cl_kernel`. Its module then stays loaded for good.
  void* native() const;

 private:
  friend struct Access;
  struct Data;
  explicit Kernel(std::shared_ptr<const Data> data) : data_(std::move(data)) {}
  void launch_list(const LaunchConfig& config, const Argument* arguments, std::size_t count) const;

  std::shared_ptr<const Data> data_;
};

/// Kernels that were loaded together, and share their variables.
class KJIT_API Module {
 public:
  /// By the name it was requested as, or its lowered name. An unknown one lists the valid ones.
  Kernel kernel(std::string_view name) const;
  /// The bytes of a `__device__` or `__constant__` variable, to read and write.
  Buffer variable(std::string_view name) const;
  const Binary& binary() const;

 private:
  friend struct Access;
  struct Data;
  explicit Module(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  std::shared_ptr<const Data> data_;
};

namespace detail {

/// For messages: `for 'x', argument 2`, or `argument 2` if the binary has no name for it.
std::string argument_label(const Binary& binary, const KernelInfo& kernel, std::size_t index);

}  // namespace detail
}  // namespace kjit
