#pragma once

#include <kjit/dtype.h>
#include <kjit/export.h>
#include <kjit/key.h>
#include <kjit/specialization.h>
#include <kjit/target.h>
#include <kjit/template.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjit {

/// The numbers of this file's enumerations are stored in caches: new values go last.
/// Only `Cache::details` gives a tuning result, a generator's source or packed outputs as a Binary.
enum class Format { cubin, ptx, hsaco, spirv, lto_ir, device_binary, tuning, source, outputs };
enum class Origin { compiled, disk, bundle, remote, file };

KJIT_API std::string_view name_of(Format format);
KJIT_API std::string_view name_of(Origin origin);

struct KJIT_API Parameter {
  enum class Kind {
    scalar,        ///< `dtype` is its type.
    pointer,       ///< `dtype`, `is_const` and `pointee_alignment` describe what it points to.
    structure,     ///< Passed as bytes, and matched by size.
    unknown,       ///< The binary records only its size.
    local_memory,  ///< OpenCL C's `__local` pointer: pass a `LocalMemory`.
    // kjit passes these itself, after the caller's arguments.
    hidden_shared,
    hidden_variables,
    hidden_status,
  };

  Kind kind = Kind::unknown;
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;
  std::optional<DType> dtype{};
  bool is_const = false;
  std::uint32_t pointee_alignment = 1;

  bool is_hidden() const {
    return kind == Kind::hidden_shared || kind == Kind::hidden_variables ||
           kind == Kind::hidden_status;
  }
  /// For example `const float32*`.
  std::string str() const;
};

/// What a kernel needs, as far as its format tells. Zero means none, or not recorded.
struct Resources {
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
  std::uint32_t stack_bytes = 0;
  std::uint32_t max_threads = 0;
};

struct KernelInfo {
  std::string name{};  ///< As the source spells it: `axpy<float, 4>`.
  std::string lowered_name{};
  std::vector<Parameter> parameters{};
  Resources resources{};
};

/// A `__device__` or `__constant__` variable.
struct VariableInfo {
  std::string name{};
  std::string lowered_name{};
  std::uint64_t size = 0;
};

/// Something to compile.
struct KJIT_API Request {
  Template source;
  Specialization specialization;
  Target target;

  /// For messages: `axpy in axpy.cu with float32,4 for sm_90`.
  std::string str() const;
};

/// Compiled code and its description. Immutable, cheap to copy, and safe to share.
class KJIT_API Binary {
 public:
  /// Takes a ready cubin, hsaco or SPIR-V module. Throws InvalidArgument for anything else.
  static Binary from_bytes(std::string bytes);
  static Binary from_file(const std::string& path);

  Key key() const;
  const Target& target() const;
  Format format() const;
  /// Where the engine first got it. A memory hit returns the same Binary again.
  Origin origin() const;
  /// Kernels that were compiled together share their code.
  std::string_view code() const;
  const std::vector<KernelInfo>& kernels() const;
  const std::vector<VariableInfo>& variables() const;
  /// The compiler's warnings.
  const std::string& log() const;
  /// The compiler that built it, such as `NVRTC 13.0`.
  const std::string& compiler() const;
  /// The request that made it. Null for a ready-made or linked binary.
  const Request* recipe() const;

 private:
  friend struct Access;
  struct Data;
  explicit Binary(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  std::shared_ptr<const Data> data_;
};

}  // namespace kjit
