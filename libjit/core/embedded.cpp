#include <kjit/embedded.h>
#include <kjit/error.h>

#include <algorithm>

#include "base/text.h"
#include "core/template_data.h"

namespace kjit {

Template embedded_template(const kjit_file* files, std::string_view path, std::string_view entry,
                           TemplateOptions options) {
  std::vector<HeaderText> tree;
  for (; files != nullptr && files->path != nullptr; ++files) {
    tree.push_back({Root::source, resolve_dots(files->path), {files->bytes, files->size}});
  }
  const auto source = std::ranges::find(tree, resolve_dots(path), &HeaderText::path);
  if (source == tree.end()) {
    throw InvalidArgument(
        concat(in_quotes(path), " is not among the embedded files: ",
               join(tree, ", ", [](const HeaderText& file) { return file.path; })));
  }

  const std::vector<std::string> include_dirs = std::exchange(options.include_dirs, {});
  if (options.name.empty()) options.name = path;
  TemplateData data = data_of(Template(source->text, entry, std::move(options)));
  if (!data.roots.include_dirs.empty()) {
    throw InvalidArgument("an embedded template takes its include folders as include_dirs, not -I");
  }
  for (const std::string& dir : include_dirs) {
    const std::string inside = resolve_dots(dir);
    const auto is_inside = [&](const HeaderText& file) {
      return file.path.starts_with(inside + '/');
    };
    if (dir.starts_with('/') || (!inside.empty() && std::ranges::none_of(tree, is_inside))) {
      throw InvalidArgument(concat("no embedded file is in the include folder ", in_quotes(dir)));
    }
    data.roots.include_dirs.push_back(inside.empty() ? "." : inside);
  }
  data.options.include_dirs = data.roots.include_dirs;
  const std::string folder = resolve_dots(source->path + "/..");
  data.roots.source_dir = folder.empty() ? "." : folder;
  data.roots.frozen = std::move(tree);
  return finalize(std::move(data));
}

}  // namespace kjit
