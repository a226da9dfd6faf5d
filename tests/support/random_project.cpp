#include "support/random_project.h"

#include <fstream>

#include "base/text.h"
#include "os/files.h"

namespace test {
namespace {

namespace fs = std::filesystem;
using kjit::Backend;
using kjit::concat;

/// Each includes only later ones, so no links can make a cycle.
const std::vector<std::string> header_names{"a.h", "b.h", "c.h"};
const std::vector<std::string> folders{"src", "src/sub", "first", "first/sub", "second"};

/// In place, so that its links see the change.
void write(const fs::path& file, const std::string& text) {
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
}

void replace(const fs::path& file, const std::string& text) {
  fs::remove(file);
  write(file, text);
}

}  // namespace

RandomProject::RandomProject(Path home, Backend backend, std::mt19937& random)
    : home_(std::move(home)),
      backend_(backend),
      random_(random),
      is_large_(backend == Backend::cuda && below(2) == 0),
      root_(home_ / "tree0") {
  for (const std::string& folder : folders) fs::create_directories(root_ / folder);
  write(root_ / "src/ballast.h", is_large_ ? "/*" + std::string(1 << 20, ' ') + "*/" : "");
  write(root_ / "src/types.h", "");
  write(home_ / "fixed/macros.h", "#include \"nested.h\"\n");
  write(home_ / "fixed/nested.h", "#define EXTRA 1\n");
  write(home_ / "fixed/value.s", concat(".set value, ", first_assembled, '\n'));
  for (int i = 0; i < 12; ++i) change_header();
  for (int i = 0; i < 3; ++i) change_twins();
  change_source();
}

std::string RandomProject::change() {
  switch (below(12)) {
    case 0: return change_source();
    case 1: return change_options();
    case 2: return change_folders();
    case 3:
    case 4: return change_side_file();
    case 5:
    case 6:
    case 7: return change_header();
    default: return change_twins();
  }
}

kjit::Template RandomProject::source() const {
  kjit::TemplateOptions options = options_;
  for (const std::string& dir : include_dirs_) options.include_dirs.push_back(root_ / dir);
  return kjit::Template::from_file(root_ / "src/k.cu", "k", options);
}

kjit::Specialization RandomProject::arguments() {
  if (below(2) == 0) return {kjit::float32, 1 + below(2)};
  return {one_of({"float32", "int32", "float16", "uint", "Float", "FP32", "Box<__half>"}),
          1 + below(5)};
}

fs::path RandomProject::any_folder() {
  return below(8) == 0 ? home_ / "fixed" : root_ / one_of(folders);
}

std::string RandomProject::include_of(const std::string& name) {
  const std::string path = one_of({"", "", "", "sub/", "sub/", "./", "../first/", "link/",
                                   "link/../", home_ / "fixed/"}) +
                           name;
  const std::string spelled = below(3) == 0 ? concat('<', path, '>') : concat('"', path, '"');
  return concat("#if __has_include(", spelled, ")\n#include ", spelled, "\n#endif\n");
}

std::string RandomProject::header_text(std::size_t level) {
  std::string text = concat(below(3) == 0 ? "" : "#pragma once\n", ", ", level + 1, below(3), '\n');
  if (level + 1 < header_names.size() && below(4) != 0) text += include_of(header_names[level + 1]);
  return text;
}

std::string RandomProject::change_header() {
  const std::size_t level = below(header_names.size());
  const Path file = any_folder() / header_names[level];
  std::error_code is_absent;
  const auto time = fs::last_write_time(file, is_absent);
  switch (is_absent ? 0 : below(4)) {
    case 0: replace(file, header_text(level)); return "write " + file.string();
    case 1: fs::remove(file); return "remove " + file.string();
    case 2: {
      const Path to = any_folder() / header_names[level];
      fs::rename(file, to);
      return concat("move ", file.string(), " to ", to.string());
    }
    default: {
      std::string text = kjit::os::read_file(file).value();
      text[text.find(", ") + 3] = static_cast<char>('0' + below(3));
      write(file, text);
      fs::last_write_time(file, time);
      return "edit, keeping its size and time, " + file.string();
    }
  }
}

/// Gives a header's text a second path, or changes whether two such paths are one file.
std::string RandomProject::change_twins() {
  const std::string name = one_of(header_names);
  const Path from = any_folder() / name;
  const Path to = any_folder() / name;
  const auto text = kjit::os::read_file(from);
  if (!text) return change_header();
  const Path original = fs::canonical(from);
  const std::string both = concat(from.string(), " to ", to.string());
  if (original == to || below(3) == 0) {
    replace(to, *text);
    return "copy " + both;
  }
  fs::remove(to);
  if (below(2) == 0) {
    fs::create_hard_link(original, to);
    return "hard link " + both;
  }
  fs::create_symlink(original.lexically_relative(to.parent_path()), to);
  return "symbolic link " + both;
}

/// One that an option or the assembler reads, or one that gives a dtype's alias another meaning.
std::string RandomProject::change_side_file() {
  const std::vector<std::pair<Path, std::string>> choices{
      {home_ / "fixed/nested.h", concat("#define EXTRA ", below(3), '\n')},
      {home_ / "fixed/value.s",
       concat(".set value, ", first_assembled + below(assembled_values), '\n')},
      {root_ / "src/types.h",
       one_of({"", "typedef double Float;\n", "struct FP32 { char c[3]; };\n",
               "__device__ inline int f(int Float) { return Float; }\n",
               "typedef unsigned char uint;\n", "#ifndef M_PI\n#include \"early.h\"\n#endif\n"})},
      {root_ / "src/early.h", one_of({"", "#define ulong short\n"})}};
  const auto& [file, text] = choices[below(choices.size())];
  write(file, text);
  return concat("write ", file.string(), ": ", text);
}

std::string RandomProject::change_source() {
  const auto sometimes = [&](const std::string& text) { return below(3) == 0 ? text : ""; };
  std::string text = sometimes(concat("#include <", (home_ / "fixed/nested.h").string(), ">\n")) +
                     R"(#include "ballast.h"
#include "types.h"
#ifndef EXTRA
#define EXTRA 9
#endif
#ifdef M_PI
#define IMPLICIT 1
#else
#define IMPLICIT 0
#endif
template <int...> struct Read {};
template <class> struct Box {};
template <int N> __device__ int counter;
static __device__ int helper(int x) { return x + 1; }
)";
  text += sometimes("#warning the source warns\n");
  text += sometimes("typedef ulong Implicit;\n");
  text += "using Headers = Read<EXTRA, IMPLICIT\n";
  for (int i = 0; i < 6; ++i) text += include_of(one_of(header_names));
  text += ">;\ntemplate <class T, int N> __global__ void k(Headers, T*, int* out) {\n";
  text += sometimes("  static_assert(N != 5);\n");
  text += sometimes("  *out <<= N == 4 ? 99 : 1;\n");
  text += sometimes("  if constexpr (N == 3) *out = helper(*out);\n");
  text += sometimes("  if constexpr (N == 3) ++counter<N>;\n");
  if (backend_ == Backend::hip) {
    text += sometimes(concat(R"(  asm volatile(".include \")", (home_ / "fixed/value.s").string(),
                             R"(\"\n v_mov_b32 %0, value" : "=v"(out[1]));)", '\n'));
  }
  write(root_ / "src/k.cu", text += "}\n");
  return "write the source:\n" + text;
}

std::string RandomProject::change_options() {
  const std::string macros = home_ / "fixed/macros.h";
  std::vector<std::vector<std::string>> choices{{}, {"-DEXTRA=5"}, {"-include", macros}};
  if (backend_ == Backend::cuda) {
    choices.push_back({"--pch"});
  } else {
    choices.insert(choices.end(), {{"-imacros", macros}, {"-Wall"}});
  }
  if (backend_ == Backend::hip) {
    choices.insert(choices.end(), {{"--include=" + macros}, {"-Wp,-include," + macros}});
  }
  options_ = {.options = choices[below(choices.size())], .debug = below(6) == 0};
  if (below(4) == 0) options_.headers["c.h"] = header_text(2);
  return concat("options: ", kjit::join(options_.options, " "), options_.debug ? " (debug)" : "",
                options_.headers.empty() ? "" : " (c.h in memory)");
}

std::string RandomProject::change_folders() {
  if (below(3) == 0) {
    const Path moved = home_ / concat("tree", ++moves_);
    fs::rename(std::exchange(root_, moved), moved);
    return "move the project to " + root_.string();
  }
  if (below(2) == 0) {
    include_dirs_.resize(1 + below(2));
    for (std::string& dir : include_dirs_) dir = one_of(folders);
    return "include folders: " + kjit::join(include_dirs_);
  }
  const Path link = any_folder() / "link";
  const Path target = any_folder().lexically_relative(link.parent_path());
  fs::remove(link);
  fs::create_directory_symlink(target, link);
  return concat("point ", link.string(), " to ", target.string());
}

}  // namespace test
