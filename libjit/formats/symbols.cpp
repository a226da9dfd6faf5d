#include "base/text.h"
#include "formats/inspect.h"

namespace kjit::formats {
namespace {

std::string source_name(std::string_view symbol) {
  return replace_all(demangle(std::string(symbol)), "(anonymous namespace)::", "");
}

}  // namespace

KernelInfo kernel_named(std::string_view symbol) {
  std::string name = source_name(symbol);
  if (name.starts_with("void ")) name.erase(0, 5);
  for (int depth = 0; name.ends_with(')') || (depth > 0 && !name.empty());) {
    depth += static_cast<int>(name.back() == ')') - static_cast<int>(name.back() == '(');
    name.pop_back();
  }
  return {.name = std::move(name), .lowered_name = std::string(symbol)};
}

void add_variable(BinaryMetadata& metadata, std::string_view symbol, std::uint64_t size) {
  std::string name = source_name(symbol);
  if (name.starts_with("_INTERNAL_")) name.erase(0, name.find("::") + 2);
  for (const std::string_view prefix :
       {"$", ".", "__cudart", "__hip_", "__nv", "__unnamed", "__const.", "__oclc",
        "cuda::", "thrust::", "cub::", "cute::"}) {
    if (name.starts_with(prefix)) return;
  }
  if (contains(symbol, "__kjit")) return;
  metadata.has_state = true;
  metadata.variables.push_back({std::move(name), std::string(symbol), size});
}

}  // namespace kjit::formats
