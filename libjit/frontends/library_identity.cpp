#include "frontends/library_identity.h"

#include <algorithm>

#include "base/text.h"
#include "formats/elf.h"
#include "frontends/search_paths.h"
#include "os/environment.h"
#include "os/mapped_file.h"

namespace kjit::frontends {
namespace {

/// The C library and its like don't change what a compiler makes.
bool shapes_output(std::string_view soname) {
  return soname.starts_with("libLLVM") || soname.starts_with("libclang") ||
         soname.starts_with("liblld") || soname.starts_with("libamd_comgr");
}

/// The folders that the loader searches for this file's libraries, in its order.
std::vector<std::string> search_path(const formats::Elf& elf, const std::string& path) {
  const auto own = [&](std::int64_t tag) {
    const std::string origin = os::parent_dir(os::real_path(path));
    const std::string list = join(elf.dynamic_strings(tag), ":");
    return replace_all(replace_all(list, "${ORIGIN}", origin), "$ORIGIN", origin);
  };
  return os::path_list(concat(own(DT_RPATH), ':', os::variable("LD_LIBRARY_PATH"), ':',
                              own(DT_RUNPATH), ':', join(loader_dirs(), ":")));
}

void add(Hasher& identity, const std::string& path, bool itself, const HashFile& hash_file,
         std::vector<std::string>& seen) {
  const os::MappedFile file(path);
  try {
    const formats::Elf elf(file.bytes());
    if (itself) {
      const auto build_id = elf.note("GNU", NT_GNU_BUILD_ID);
      if (build_id) identity.add("build id", *build_id).add("size", file.bytes().size());
      if (!build_id) identity.add("content", hash_file(path));
    }
    for (const std::string_view soname : elf.dynamic_strings(DT_NEEDED)) {
      if (!shapes_output(soname) || std::ranges::find(seen, soname) != seen.end()) continue;
      seen.emplace_back(soname);
      for (const std::string& dir : search_path(elf, path)) {
        const std::string needed = concat(dir, '/', soname);
        if (!os::stamp_of(needed.c_str())) continue;
        add(identity, needed, true, hash_file, seen);
        break;
      }
    }
  } catch (const Malformed&) {
    identity.add("content", hash_file(path));  // The worker will say what is wrong with it.
  }
}

}  // namespace

void add_build(Hasher& identity, const std::string& library, const HashFile& hash_file) {
  std::vector<std::string> seen;
  add(identity, library, true, hash_file, seen);
}

void add_needed_builds(Hasher& identity, const std::string& path, const HashFile& hash_file) {
  std::vector<std::string> seen;
  add(identity, path, false, hash_file, seen);
}

std::string needed_clang(const std::string& path) {
  const os::MappedFile file(path);
  try {
    for (const std::string_view soname : formats::Elf(file.bytes()).dynamic_strings(DT_NEEDED)) {
      const auto parts = split(soname, '.');
      if (soname.starts_with("libclang") && parts.size() > 2) return concat("clang ", parts[2]);
    }
  } catch (const Malformed&) {  // NOLINT(bugprone-empty-catch): starting it will say so.
  }
  return "clang";
}

}  // namespace kjit::frontends
