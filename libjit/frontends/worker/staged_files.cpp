#include "frontends/worker/staged_files.h"

#include <unistd.h>

#include "base/text.h"
#include "frontends/worker/embedded.h"
#include "frontends/worker/unit.h"
#include "os/files.h"
#include "os/folders.h"

namespace kjit::frontends {
namespace {

/// Frozen files lie this deep, so that their paths can go up as they did.
constexpr std::string_view frozen_depth = "frozen/_/_/_/_/_/_/_/_/";

void put_file(const std::string& name, std::string_view text) {
  const std::string path = resolve_dots(concat(stage, name));
  if (!path.starts_with(stage)) {
    throw InvalidArgument(concat("the header ", in_quotes(name), " lies too far up"));
  }
  os::make_dirs(os::parent_dir(path));
  os::overwrite_file(path, text);
}

void link_root(const UserRoots& roots, Root root) {
  std::optional<std::string> target = roots.folder(root);
  if (roots.frozen) {
    // An embedded template's folders are all in the source's tree.
    target =
        concat(frozen_depth, mounted_name(target ? Root::source : root), '/', target.value_or(""));
    os::make_dirs(concat(stage, *target));
  }
  if (target && ::symlink(target->c_str(), concat(stage, mounted_name(root)).c_str()) != 0) {
    throw os::SystemError("symlink");
  }
}

}  // namespace

std::string stage_files(const Job& job) {
  os::remove_tree(std::string(stage));
  for (const EmbeddedFile& file : embedded_headers()) {
    if (file.name.starts_with("command/") || file.name == "kjit/prelude.h" ||
        file.name == "kjit/signature.h" || file.name == "standard/assert.h") {
      put_file(concat("embedded/", file.name), file.text);
    }
  }
  for (const char* marker : {"marker/begin", "marker/end"}) put_file(marker, "");
  for (const auto& [name, text] : job.headers) put_file("memory/" + name, text);
  for (const HeaderText& header : job.roots.frozen.value_or(std::vector<HeaderText>())) {
    put_file(concat(frozen_depth, mounted_name(header.root), '/', header.path), header.text);
  }
  for (const Root root : job.roots.all()) link_root(job.roots, root);

  const std::string shown_as =
      job.sources_dir.empty() ? job.name : job.sources_dir + "/source/" + job.name;
  put_file("main/source", line_directive(shown_as) + job.source);
  const std::string unit =
      concat("#define __KJIT_COMMAND\n", unit_head(job, concat(mount, "main/source")),
             unit_tail(job), kernel_table(job));
  constexpr const char* unit_path = "kjit-unit.cu";
  os::overwrite_file(unit_path, replace_all(unit, concat('"', mount), concat('"', stage)));
  return unit_path;
}

std::optional<std::pair<Root, std::string>> locate_staged(const Job& job, std::string_view path) {
  if (path.starts_with('/')) return std::pair(Root::toolchain, std::string(path.substr(1)));
  if (path.starts_with("./")) path.remove_prefix(2);
  for (const Root root : job.roots.all()) {
    const std::string folder = concat(stage, mounted_name(root), '/');
    if (path.starts_with(folder)) return std::pair(root, std::string(path.substr(folder.size())));
  }
  return std::nullopt;
}

}  // namespace kjit::frontends
