// Makes templates of the files under kernels/, each named for what it computes.
#pragma once

#include <kjit/dtype.h>
#include <kjit/template.h>

#include <optional>
#include <string>
#include <vector>

namespace kjit::runtime {

/// A kernel in one of the files under kernels/.
struct Entry {
  std::string_view file;
  std::string_view name;
};

/// Such as `add(float32, float32)`.
std::string label_for(std::string_view operation, const std::vector<DType>& dtypes);

/// The label becomes the file's name, and the start of the kernel's. `operation` is the text of
/// operation.cuh, if the kernel includes that.
Template make_template(Entry entry, const std::string& label, std::string operation = {});

/// For a kernel without generated code. Each thread remembers its templates, so the name must be a
/// literal.
const Template& template_for(Entry entry, std::string_view operation, DType dtype);

/// The name that one of these templates' kernel has in its file. Nothing for any other template.
std::optional<std::string> kernel_name_in(const Template& source);

/// While it lives, this thread's kernels that do several things take this name, unless an outer one
/// has given them another. An empty name does nothing.
class KernelName {
 public:
  explicit KernelName(std::string_view name);
  KernelName(const KernelName&) = delete;
  KernelName& operator=(const KernelName&) = delete;
  ~KernelName();

  static const std::string& current();

 private:
  bool is_outermost_;
};

}  // namespace kjit::runtime
