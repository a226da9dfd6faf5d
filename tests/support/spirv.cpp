#include "support/spirv.h"

#include "base/text.h"
#include "os/files.h"
#include "os/folders.h"
#include "support/child.h"
#include "support/paths.h"

namespace test {

std::string spirv_faults(const kjit::Binary& binary) {
  if (binary.format() != kjit::Format::spirv) return "";
  const kjit::os::ScratchDir dir;
  const std::string file = dir.path() + "/module.spv";
  kjit::os::replace_file(file, binary.code());
  // Debian 12's validator is too old to refuse what current drivers do. CI has the newer one.
  const std::string newer = downloaded("spirv-tools/bin/");
  const std::string tools = kjit::os::is_dir(newer) ? newer : "";
  const Outcome validation = Child(std::vector<std::string>{tools + "spirv-val", file}).wait();
  std::string faults = validation.status == 0 ? "" : "spirv-val: " + validation.err;
  const std::string listing = Child(std::vector<std::string>{tools + "spirv-dis", file}).wait().out;
  for (const std::string_view line : kjit::split(listing, '\n')) {
    if (line.ends_with(" Import") && !kjit::contains(line, "__spirv_BuiltIn")) faults += line;
  }
  return faults;
}

}  // namespace test
