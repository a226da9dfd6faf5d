// Opens libraries at run time.
#pragma once

#include <string>
#include <vector>

namespace kjit::os {

/// A library opened at run time. It is never closed: vendors' libraries don't survive that.
class SharedLibrary {
 public:
  /// Throws Error with the loader's message.
  explicit SharedLibrary(const std::string& name);
  /// The first of these that opens. Throws Error, which names the `package` to install.
  static SharedLibrary first_of(const std::vector<std::string>& names, const char* package);

  const std::string& name() const { return name_; }

  /// Sets `function` to the symbol, or to null if the library lacks it.
  template <class Function>
  void find(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(address_of(symbol));
  }

  /// Throws Error if the library lacks it.
  template <class Function>
  void require(Function*& function, const char* symbol) const {
    find(function, symbol);
    if (function == nullptr) report_missing(symbol);
  }

 private:
  void* address_of(const char* symbol) const;
  [[noreturn]] void report_missing(const char* symbol) const;

  std::string name_;
  void* handle_;
};

/// The paths of the libraries in this process.
std::vector<std::string> loaded_libraries();
std::string executable_path();
/// The executable or library that holds this address, or empty if none does.
std::string module_path_of(const void* address);
/// The one that holds kjit.
std::string own_module_path();

}  // namespace kjit::os
