#include "os/shared_library.h"

#include <dlfcn.h>
#include <kjit/error.h>
#include <link.h>

#include "base/text.h"
#include "os/files.h"

namespace kjit::os {

SharedLibrary::SharedLibrary(const std::string& name)
    : name_(name), handle_(::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw Error(::dlerror());
}

SharedLibrary SharedLibrary::first_of(const std::vector<std::string>& names, const char* package) {
  std::string first_fault;
  for (const std::string& name : names) {
    try {
      return SharedLibrary(name);
    } catch (const Error& error) {
      if (first_fault.empty()) first_fault = error.what();
    }
  }
  throw Error(concat("install ", package, " (", first_fault, ')'));
}

void* SharedLibrary::address_of(const char* symbol) const { return ::dlsym(handle_, symbol); }

void SharedLibrary::report_missing(const char* symbol) const {
  throw Error(concat(name_, " has no function ", symbol, ": it is too old, or another library"));
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

std::string executable_path() { return real_path("/proc/self/exe"); }

std::string module_path_of(const void* address) {
  Dl_info symbol{};
  link_map* module = nullptr;
  if (::dladdr1(address, &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) {
    return "";
  }
  return module->l_name[0] != '\0' ? real_path(module->l_name) : executable_path();
}

std::string own_module_path() { return module_path_of(reinterpret_cast<void*>(&own_module_path)); }

}  // namespace kjit::os
