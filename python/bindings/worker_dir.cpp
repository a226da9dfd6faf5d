#include <dlfcn.h>

#include <string>

/// Tells the library where the package has its workers, as CMake does for other programs.
extern "C" const char* kjit_linked_worker_dir() {
  static const auto* const dir = [] {
    Dl_info own{};
    ::dladdr(reinterpret_cast<void*>(&kjit_linked_worker_dir), &own);
    const std::string path = own.dli_fname;
    return new std::string(path.substr(0, path.rfind('/')) + "/libexec/kjit");
  }();
  return dir->c_str();
}
