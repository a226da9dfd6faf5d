#include "producers/verbatim/pinned_paths.h"

#include <algorithm>

#include "base/text.h"
#include "formats/elf.h"
#include "frontends/verbatim_outputs.h"
#include "os/files.h"
#include "producers/verbatim/arguments.h"
#include "producers/verbatim/file_macro.h"

namespace kjit::verbatim {
namespace {

using namespace std::string_view_literals;
using frontends::Reply;

constexpr std::array debug_options{"-G"sv,
                                   "--device-debug"sv,
                                   "-lineinfo"sv,
                                   "--generate-line-info"sv,
                                   "-g"sv,
                                   "-g1"sv,
                                   "-g2"sv,
                                   "-g3"sv,
                                   "-ggdb"sv,
                                   "--debug"sv,
                                   "-gline-tables-only"sv,
                                   "-gline-directives-only"sv,
                                   "--coverage"sv,
                                   "--offload-compress"sv};
constexpr std::array relocatable_options{"-dc"sv,
                                         "--device-c"sv,
                                         "-rdc"sv,
                                         "-rdc=true"sv,
                                         "--relocatable-device-code"sv,
                                         "--relocatable-device-code=true"sv,
                                         "-fgpu-rdc"sv};

/// These take code that a compiler made, whose line information they only pass on.
bool assembles(ToolKind tool) { return tool == ToolKind::ptxas || tool == ToolKind::nvjitlink; }

bool is_of_source(const PathMap& map, const Path& path) {
  return path.label == labels::name || &path == map.folder_of_source();
}

/// Whether the source or an in-memory header passes the test.
bool any_text(const Call& call, const auto& test) {
  if (is_command(call.tool)) return test(call.job.source);
  return test(call.job.source) ||
         std::ranges::any_of(call.job.headers, test, &frontends::NamedTexts::value_type::second);
}

/// A dependency file would have it escaped.
bool has_odd_characters(std::string_view path) {
  return path.find_first_of(" \t\n\\#$:\"'") != path.npos;
}

/// As PTX writes a string's bytes.
std::string in_decimal(std::string_view text) {
  return join(text, ", ", [](char c) { return static_cast<unsigned char>(c) + 0; });
}

bool may_name_its_file(std::string_view text) {
  return contains(text, "__FILE") || contains_word(text, "assert") || contains(text, "_ASSERT");
}

bool may_expand_file_name(const Call& call, const Reply& reply) {
  std::vector<std::string_view> texts{call.job.source};
  std::vector<std::string_view> headers;
  for (const Argument& argument : call.arguments) texts.push_back(argument.value);
  for (const auto& [name, text] : call.job.headers) headers.push_back(text);
  for (const HeaderText& header : reply.headers) headers.push_back(header.text);
  return reaches_file_macro(texts, headers);
}

/// Whether the compiler may reach files in this folder by a way that doesn't move with it.
bool holds_compilers_files(const Call& call, const Path& path, const Reply& reply) {
  const bool is_installation = is_command(call.tool) && path.label == labels::folder(0);
  if (!path.label.starts_with("folder") || is_installation) return false;
  const auto is_inside_it = [&](std::string_view other) { return is_inside(other, path.value); };
  return std::ranges::any_of(reply.programs, is_inside_it) ||
         std::ranges::any_of(std::array{"/usr/include", "/usr/local/include"}, is_inside_it);
}

/// Whether an object has a global symbol that is named after its source's path. Two such objects
/// from one entry could not be linked together.
bool exports_path_symbol(std::string_view object) try {
  const formats::Elf elf(object);
  return elf.header().e_type == ET_REL &&
         std::ranges::any_of(elf.symbols(SHT_SYMTAB), [](const formats::Elf::Symbol& symbol) {
           const auto is_in_name = [&](const char* mark) { return contains(symbol.name, mark); };
           return !symbol.is_local && symbol.section != nullptr &&
                  std::ranges::any_of(std::array{"_GLOBAL__N_", "_INTERNAL_", "__hip_cuid_"},
                                      is_in_name);
         });
} catch (const Malformed&) {
  return false;
}

/// Whether a string in the code would be out of sight.
bool is_opaque(const Call& call, const Reply& reply) {
  constexpr std::array bitcode_options{"-dlto"sv,      "--dlink-time-opt"sv, "-ltoir"sv,
                                       "--ltoir"sv,    "-optix-ir"sv,        "--optix-ir"sv,
                                       "-fgpu-rdc"sv,  "-emit-llvm"sv,       "-flto"sv,
                                       "-flto=auto"sv, "-flto=thin"sv};
  const auto is_lto = [](const std::string& name) { return name.starts_with("lto_"); };
  return call.tool == ToolKind::opencl || has_option(call.arguments, bitcode_options) ||
         (call.tool == ToolKind::nvcc && reply.hidden_code.empty()) ||
         std::ranges::any_of(architectures_in(call.arguments), is_lto);
}

bool is_in_outputs(const PathMap& map, const Path& path, const Reply& reply) {
  const std::string decimal = in_decimal(path.value);
  const auto is_in_code = [&](std::string_view code) {
    return mentions(code, path.value) || mentions(code, decimal);
  };
  return is_in_code(reply.hidden_code) ||
         std::ranges::any_of(reply.verbatim.outputs, [&](const auto& output) {
           if (!frontends::outputs::is_text(output.first)) return is_in_code(output.second);
           return path.label == labels::current_folder &&
                  mentions(map.without_paths(output.second), path.value);
         });
}

/// Whether a header ties the result to the path.
bool is_needed_by(const HeaderText& header, const PathMap& map, const Path& path, bool is_opaque) {
  if (path.label == labels::name) return os::file_name(header.path) == path.value;
  // A compiler resolved a relative path, and would resolve it to another file elsewhere.
  if (path.label == labels::current_folder) {
    return header.root == Root::absolute && is_inside('/' + header.path, path.value);
  }
  if (header.root == Root::absolute || !path.value.starts_with('/')) return false;
  return mentions(header.text, path.value + '/') || contains(header.text, '"' + path.value) ||
         (is_opaque && map.roots().folder(header.root) == path.value + '/' &&
          may_name_its_file(header.text));
}

}  // namespace

std::vector<Path> pinned_by_call(const Call& call, const PathMap& map) {
  std::vector<Path> pinned;
  if (assembles(call.tool)) return pinned;
  const bool is_debug = has_option(call.arguments, debug_options);
  // Objects whose symbols are named after one path could not be linked together.
  const bool is_relocatable =
      is_command(call.tool) && has_option(call.arguments, relocatable_options);
  const bool names_its_file = any_text(call, [](auto& text) { return contains(text, "__FILE"); });
  const bool has_dependency_file = call.job.outputs.size() > 1;
  // nvcc then names the rule's target after the source, whatever the output is called.
  const bool has_default_target =
      has_dependency_file && !call.job.outputs[0].ends_with(".o") &&
      std::ranges::count(call.arguments, Argument::Role::output, &Argument::role) == 0;

  for (const Path& path : map.paths()) {
    const bool is_current = path.label == labels::current_folder;
    const bool is_output = std::ranges::count(call.job.outputs, path.value) > 0;
    const auto is_in = [&](std::string_view text) { return mentions(text, path.value); };
    const auto is_in_option = [&](const Argument& argument) {
      return is_in(map.portable(argument));
    };
    if ((is_debug && !is_output) || (is_relocatable && is_of_source(map, path)) ||
        (has_default_target && path.label == labels::name) ||
        (names_its_file && is_of_source(map, path) && !is_current) ||
        (has_dependency_file && has_odd_characters(path.value) && !is_current) ||
        (!is_current && !is_output &&
         (any_text(call, is_in) || std::ranges::any_of(call.variables, is_in) ||
          std::ranges::any_of(call.arguments, is_in_option)))) {
      pinned.push_back(path);
    }
  }
  return pinned;
}

std::vector<Path> pinned_by_result(const Call& call, const PathMap& map, const Reply& reply) {
  const bool opaque = !assembles(call.tool) && is_opaque(call, reply);
  const bool has_computed_name =
      std::ranges::any_of(reply.headers, computes_with_file_name, &HeaderText::text);
  const bool may_hide_source = (!assembles(call.tool) && may_expand_file_name(call, reply)) ||
                               (opaque && any_text(call, may_name_its_file));
  const bool has_path_symbol =
      is_command(call.tool) && !assembles(call.tool) &&
      std::ranges::any_of(reply.verbatim.outputs, [](const auto& output) {
        return formats::Elf::matches(output.second) && exports_path_symbol(output.second);
      });
  std::vector<Path> pinned;
  for (const Path& path : map.paths()) {
    const auto needs = [&](const HeaderText& header) {
      return is_needed_by(header, map, path, opaque);
    };
    const bool may_be_in_macro = path.label != labels::current_folder &&
                                 std::ranges::count(call.job.outputs, path.value) == 0;
    if ((has_computed_name && may_be_in_macro) ||
        (((may_hide_source && may_be_in_macro) || has_path_symbol) && is_of_source(map, path)) ||
        holds_compilers_files(call, path, reply) || is_in_outputs(map, path, reply) ||
        std::ranges::any_of(reply.headers, needs)) {
      pinned.push_back(path);
    }
  }
  return pinned;
}

}  // namespace kjit::verbatim
