#include "support/spirv.h"

#include "base/text.h"
#include "os/files.h"
#include "os/folders.h"
#include "support/child.h"
#include "support/paths.h"

namespace test {

namespace {

Outcome run_tool(const char* name, const kjit::Binary& binary) {
  const kjit::os::ScratchDir dir;
  const std::string file = dir.path() + "/module.spv";
  kjit::os::replace_file(file, binary.code());
  // Debian 12's validator is too old to refuse what current drivers do. CI has the newer one.
  const std::string newer = downloaded("spirv-tools/bin/");
  return Child(std::vector<std::string>{(kjit::os::is_dir(newer) ? newer : "") + name, file})
      .wait();
}

}  // namespace

std::string spirv_listing(const kjit::Binary& binary) { return run_tool("spirv-dis", binary).out; }

std::string spirv_faults(const kjit::Binary& binary) {
  if (binary.format() != kjit::Format::spirv) return "";
  const Outcome validation = run_tool("spirv-val", binary);
  std::string faults = validation.status == 0 ? "" : "spirv-val: " + validation.err;
  const std::string listing = spirv_listing(binary);
  for (const std::string_view line : kjit::split(listing, '\n')) {
    if (line.ends_with(" Import") && !kjit::contains(line, "__spirv_BuiltIn")) faults += line;
  }
  return faults;
}

}  // namespace test
