#include "drivers/opencl/icd.h"

#include <dlfcn.h>

#include <cerrno>
#include <cstring>

#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/shared_library.h"
#include "vendor/opencl.h"

// The rules are those of libOpenCL(7).
namespace kjit::drivers::opencl {
namespace {

/// Why a library doesn't load, or empty. It binds lazily, as OpenCL's loader does.
std::string load_fault(const std::string& library) {
  return ::dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr ? "" : ::dlerror();
}

/// The same for the library that an `.icd` file names in its first line.
std::string icd_fault(const std::string& file) {
  constexpr std::size_t longest_path = 4096;
  const auto text = os::read_file(file, longest_path);
  if (!text) return std::strerror(errno);
  const std::string library(split(*text, '\n').at(0));
  if (library.empty()) return "the file names no library";
  if (library.ends_with('\r')) return "the file has a CRLF line end";
  return load_fault(library);
}

}  // namespace

std::string default_vendors_dir() {
  const std::string loader =
      os::module_path_of(reinterpret_cast<void*>(vendor::opencl().clGetPlatformIDs));
  const std::string prefix = os::parent_dir(os::parent_dir(loader));
  return (os::is_dir(prefix + "/conda-meta") ? prefix : "") + "/etc/OpenCL/vendors";
}

std::vector<std::string> unloadable_drivers() {
  std::vector<std::string> faults;
  const auto report = [&](const std::string& registration, const std::string& fault) {
    if (fault.empty()) return;
    faults.push_back(concat("the driver that ", registration, " names can't be loaded: ", fault));
  };
  const std::string chosen = os::variable("OCL_ICD_VENDORS");
  std::string dir = os::is_dir(chosen) ? chosen : os::variable("OPENCL_VENDOR_PATH");
  if (dir.empty()) dir = default_vendors_dir();

  if (chosen.empty() || chosen == dir) {
    for (const std::string& file : os::entries_starting(dir, "")) {
      if (file.ends_with(".icd")) report(file, icd_fault(file));
    }
  } else if (chosen.ends_with(".icd")) {
    std::string file = concat(dir, '/', chosen);
    if (contains(chosen, "/") || !os::stamp_of(file.c_str())) file = chosen;
    report(file, icd_fault(file));
  } else {
    report("OCL_ICD_VENDORS", load_fault(chosen));
  }
  return faults;
}

}  // namespace kjit::drivers::opencl
