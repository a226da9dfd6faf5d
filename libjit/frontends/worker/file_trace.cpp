#include "frontends/worker/file_trace.h"

#include "base/text.h"
#include "core/dependency.h"
#include "interposer/tracer.h"
#include "os/files.h"

namespace kjit::frontends {

FileTrace::FileTrace(std::string_view log, const std::string& current_dir,
                     const std::string& scratch_dir) {
  const std::vector<std::string_view> parts = split(log, '\0');
  for (std::size_t i = 0; i + 2 < parts.size(); i += 2) {
    if (parts[i].empty()) throw Malformed("the tracer's log is damaged");
    const std::string_view dir = parts[i].substr(1);
    std::string path(parts[i + 1]);
    if (!dir.empty() && dir != current_dir) path = concat(dir, '/', path);
    if (is_inside(path, scratch_dir) || os::is_system_path(path)) continue;
    switch (parts[i][0]) {
      case kjit_traced_program: programs.insert(std::move(path)); break;
      case kjit_traced_read: read.insert(std::move(path)); break;
      case kjit_traced_write: written.insert(std::move(path)); break;
      case kjit_traced_missing_file: missing_files.insert(std::move(path)); break;
      case kjit_traced_missing: missing.insert(std::move(path)); break;
      default: throw Malformed("the tracer's log is damaged");
    }
  }
}

}  // namespace kjit::frontends
