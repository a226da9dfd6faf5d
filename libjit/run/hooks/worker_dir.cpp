#include "os/files.h"
#include "os/shared_library.h"

/// This library is installed among the workers.
extern "C" const char* kjit_linked_worker_dir() {
  static const auto* const dir = new std::string(kjit::os::parent_dir(kjit::os::own_module_path()));
  return dir->c_str();
}
