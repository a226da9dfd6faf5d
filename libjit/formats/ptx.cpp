#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "formats/inspect.h"

// Reads declarations as compilers lay them out: one to a line, starting in the first column.
namespace kjit::formats {
namespace {

struct Declared {
  std::string_view name;
  std::uint64_t size = 0;
};

/// Reads, for example, `.param .align 8 .b8 name[16]`.
Declared read_declaration(std::string_view line) {
  Declared declared;
  for (const std::string_view word : split(trim(line.substr(0, line.find_first_of("=;,"))), ' ')) {
    if (word.size() > 2 && word[0] == '.' && contains("bsuf", word.substr(1, 1))) {
      declared.size =
          std::max(declared.size, to_number<std::uint64_t>(word.substr(2)).value_or(0) / 8);
    }
    declared.name = word;
  }
  if (const std::size_t open = declared.name.find('['); open != std::string_view::npos) {
    const std::string_view count = declared.name.substr(open + 1, declared.name.size() - open - 2);
    declared.size *= to_number<std::uint64_t>(count).value_or(0);
    declared.name = declared.name.substr(0, open);
  }
  return declared;
}

}  // namespace

Contents read_ptx(std::string_view text) {
  Contents contents{.target = {}, .metadata = {.format = Format::ptx}};
  bool in_parameters = false;
  for (std::string_view line : split(text, '\n')) {
    if (in_parameters && trim(line).starts_with(".param")) {
      contents.metadata.kernels.back().parameters.push_back(
          {.size = static_cast<std::uint32_t>(read_declaration(line).size)});
      continue;
    }
    for (const std::string_view linkage : {".visible ", ".weak "}) {
      if (line.starts_with(linkage)) line = trim(line.substr(linkage.size()));
    }
    in_parameters = line.starts_with(".entry ");
    if (in_parameters) {
      contents.metadata.kernels.push_back(kernel_named(trim(line.substr(7, line.find('(') - 7))));
    } else if (line.starts_with(".global ") || line.starts_with(".const ")) {
      const Declared variable = read_declaration(line);
      add_variable(contents.metadata, variable.name, variable.size);
    } else if (line.starts_with(".func ")) {
      contents.has_calls |= !is_library_function(line.substr(line.rfind(' ') + 1));
    }
  }
  return contents;
}

void drop_unused_state(BinaryMetadata& metadata, std::string_view ptx) {
  std::unordered_set<std::string_view> unused;
  for (const VariableInfo& variable : metadata.variables) unused.insert(variable.lowered_name);
  for (std::string_view line : split(ptx, '\n')) {
    // Instructions are indented.
    for (line = line.starts_with('\t') ? line : ""; !line.empty(); line.remove_prefix(1)) {
      const auto* const end = std::find_if_not(line.begin(), line.end() - 1, is_word_character);
      unused.erase({line.begin(), end});
      line = {end, line.end()};
    }
  }
  metadata.has_state = unused.size() < metadata.variables.size();
  std::vector<VariableInfo> kept;
  std::ranges::copy_if(
      metadata.variables, std::back_inserter(kept), [&](const VariableInfo& variable) {
        return !unused.contains(variable.lowered_name) || !contains(variable.name, ">::");
      });
  metadata.variables = std::move(kept);
}

}  // namespace kjit::formats
