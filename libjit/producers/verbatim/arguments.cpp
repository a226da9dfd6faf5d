#include "producers/verbatim/arguments.h"

#include <algorithm>

#include "base/text.h"

namespace kjit::verbatim {
namespace {

using Role = Argument::Role;

struct Option {
  Role role;
  std::string_view spellings;
  /// As `-Idir` does. Any takes its value after `=` or as the next word.
  bool joins_value = false;
};

constexpr std::array options_with_values{
    Option{Role::folder, "-I -isystem -iquote -idirafter", true},
    Option{Role::folder, "--include-path --system-include --include-directory"},
    Option{Role::header, "-include --pre-include"},
    Option{Role::output, "-o --output --output-file"},
    Option{Role::output_folder, "-odir --output-directory"},
    Option{Role::dependency_file, "-MF --dependency-output"},
    Option{Role::dependency_target, "-MT -MQ --dependency-target-name"},
    Option{Role::architecture,
           "-arch --gpu-architecture -code --gpu-code -gencode --generate-code --gpu-name "
           "--offload-arch --amdgpu-target --cuda-gpu-arch"},
    Option{Role::option_file, "-optf --options-file"},
    Option{Role::language, "-x --x"},
    Option{Role::host_compiler, "-ccbin --compiler-bindir"},
    Option{Role::value,
           "-D --define-macro -U --undefine-macro -Xcompiler --compiler-options -Xptxas "
           "--ptxas-options -Xlinker --linker-options -Xnvlink --nvlink-options -Xfatbin -Xcudafe "
           "-Xcicc -Xclang -Xarch_host -Xarch_device -mllvm"},
};

/// What these print or write is about one run. Each also stands for the options that it starts.
constexpr std::array unrepeatable{"pch",         "create-pch", "use-pch",      "time",
                                  "keep",        "save-temps", "dryrun",       "fdevice-time-trace",
                                  "ftime-",      "##",         "march=native", "mcpu=native",
                                  "mtune=native"};

/// The word's parts, if it is a list such as `-Xcompiler=-g,-O2`.
std::vector<std::string_view> parts_of(const Argument& argument) {
  std::vector<std::string_view> parts;
  if (argument.role != Role::word && argument.role != Role::value) return parts;
  for (const std::string_view item : split(argument.value, ',')) {
    for (std::string_view part : split(item, ' ')) {
      while (part.starts_with('"') || part.starts_with('\'')) part.remove_prefix(1);
      while (part.ends_with('"') || part.ends_with('\'')) part.remove_suffix(1);
      parts.push_back(part);
    }
  }
  return parts;
}

void require_repeatable(ToolKind tool, const Argument& argument) {
  if (argument.role == Role::architecture && argument.value == "native") {
    throw Uncacheable("builds for whichever GPU is present");
  }
  for (const std::string_view part : parts_of(argument)) {
    if (!part.starts_with('-')) continue;
    const std::string_view name = part.substr(part.starts_with("--") ? 2 : 1);
    for (const std::string_view option : unrepeatable) {
      if (name.starts_with(option)) throw Uncacheable(concat("has the option -", option));
    }
  }
  const bool is_driver = tool == ToolKind::nvcc || tool == ToolKind::hipcc;
  if (is_driver && argument.role == Role::word &&
      (argument.value == "-v" || argument.value == "--verbose")) {
    throw Uncacheable("has the option -v");
  }
  for (const char* own : {"/dev/fd/", "/dev/std", "/proc/self/"}) {
    if (contains(argument.value, own)) throw Uncacheable("names one of its own descriptors");
  }
  require_timeless(argument.value);
}

/// With one spelling each.
std::vector<Option> each_spelling() {
  std::vector<Option> all;
  for (const auto& [role, spellings, joins_value] : options_with_values) {
    for (const std::string_view one : split(spellings, ' '))
      all.push_back({role, one, joins_value});
  }
  return all;
}

/// Sets `next` to the role of the following word.
Argument read_word(const std::string& word, Role& next) {
  static const auto* const options = new std::vector(each_spelling());  // For use during exit.
  for (const auto& [role, spelling, joins_value] : *options) {
    if (!word.starts_with(spelling)) continue;
    if (word == spelling) {
      next = role;
      return {Role::word, "", word};
    }
    const bool is_apart = word[spelling.size()] == '=' || word[spelling.size()] == ' ';
    if (!is_apart && !joins_value) continue;
    const std::size_t start = spelling.size() + (is_apart ? 1 : 0);
    return {role, word.substr(0, start), word.substr(start)};
  }
  return {Role::word, "", word};
}

}  // namespace

std::vector<Argument> read_arguments(ToolKind tool, std::span<const std::string> words) {
  std::vector<Argument> arguments;
  Role next = Role::word;
  for (const std::string& word : words) {
    if (next != Role::word) {
      arguments.push_back({std::exchange(next, Role::word), "", word});
    } else if (tool == ToolKind::hipcc && word.starts_with('@')) {
      arguments.push_back({Role::option_file, "@", word.substr(1)});
    } else {
      arguments.push_back(read_word(word, next));
    }
    require_repeatable(tool, arguments.back());
  }
  return arguments;
}

bool has_option(std::span<const Argument> arguments, std::span<const std::string_view> options) {
  return std::ranges::any_of(arguments, [&](const Argument& argument) {
    const std::vector<std::string_view> parts = parts_of(argument);
    return std::ranges::find_first_of(parts, options) != parts.end();
  });
}

std::vector<std::string> architectures_in(std::span<const Argument> arguments) {
  std::vector<std::string> names;
  for (const Argument& argument : arguments) {
    if (argument.role != Role::architecture) continue;
    std::string words = argument.value;
    std::ranges::replace_if(words, [](char c) { return !is_word_character(c); }, ' ');
    for (const std::string_view word : split(words, ' ')) {
      const bool is_name = word.starts_with("sm_") || word.starts_with("compute_") ||
                           word.starts_with("lto_") || word.starts_with("gfx");
      if (is_name && std::ranges::count(names, word) == 0) names.emplace_back(word);
    }
  }
  return names;
}

}  // namespace kjit::verbatim
