#pragma once

#include <kjit/export.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjit {

/// `cuda` is CUDA or HIP C++, and builds for every target. The numbers are stored in caches.
enum class Language { cuda, opencl, ptx };

KJIT_API std::string_view name_of(Language language);

struct TemplateOptions {
  /// The file name in errors and `__FILE__`. `from_file` sets it.
  std::string name{};
  /// By default the name's extension decides, and no extension means CUDA C++.
  std::optional<Language> language{};
  /// Searched in order, before kjit's and the compiler's own headers.
  std::vector<std::string> include_dirs{};
  /// Headers held in memory, by the name they are included as. They come before any file.
  std::map<std::string, std::string> headers{};
  /// Passed to the compiler, one argument each. An `-I` joins `include_dirs`.
  std::vector<std::string> options{};
  /// Whether kjit supplies `<cstdint>`, `<cmath>`, `<cuda_runtime.h>` and their like.
  bool standard_headers = true;
  /// Adds line information, and keeps the source where profilers and debuggers find it.
  bool debug = false;
};

/// Kernel source and the name of the kernel in it. Immutable, cheap to copy, and safe to share
/// between threads.
class KJIT_API Template {
 public:
  /// `entry` is a kernel's name, with any namespace, or a whole name expression such as
  /// `ns::scan<int, 4>`. Empty means every kernel that is not a template.
  /// Throws InvalidArgument for a source that is not text or is past the limits.
  Template(std::string_view source, std::string_view entry, TemplateOptions options = {});

  /// Reads the file now; later edits to it need a new Template. Quoted includes start from its
  /// folder.
  static Template from_file(const std::string& path, std::string_view entry = {},
                            TemplateOptions options = {});

  const std::string& source() const;
  const std::string& entry() const;
  /// As they took effect: the name and language are set, and include folders are absolute.
  const TemplateOptions& options() const;

 private:
  friend struct Access;
  struct Data;
  explicit Template(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  std::shared_ptr<const Data> data_;
};

}  // namespace kjit
