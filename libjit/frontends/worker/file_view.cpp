#include "frontends/worker/file_view.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "core/source_text.h"
#include "frontends/worker/embedded.h"
#include "frontends/worker/stand_ins.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

os::Descriptor file_holding(std::string_view text) {
  os::Descriptor file(::memfd_create("kjit-header", MFD_CLOEXEC));
  const std::array<timespec, 2> epoch{};  // For `__TIMESTAMP__`.
  if (!file || !file.write(text) || ::futimens(file.get(), epoch.data()) != 0) {
    throw os::SystemError("can't hold a header in memory");
  }
  return file;
}

/// Without empty and `.` steps. `..` stays: only the system knows where it leads past a link.
std::string tidy(std::string_view path) {
  std::vector<std::string_view> steps = split(path, '/');
  std::erase_if(steps, [](std::string_view step) { return step.empty() || step == "."; });
  return join(steps, "/");
}

}  // namespace

FileView::FileView(const Setup& setup, const Job& job, std::vector<std::string> embedded_dirs)
    : setup_(setup),
      job_(job),
      embedded_dirs_(std::move(embedded_dirs)),
      mount_(concat(job.mount.empty() ? default_mount : job.mount, '/')) {
  install_redirector(this);
}

std::vector<std::string> FileView::include_options() const {
  std::vector<std::string> options;
  const auto add = [&](std::string_view folder) {
    options.push_back(concat("-I", mount_, folder));
  };
  if (!job_.headers.empty()) add("memory");
  for (std::size_t i = 0; i < job_.roots.include_dirs.size(); ++i) {
    add(mounted_name(include_root(i)));
  }
  if (job_.standard_headers) add("standard");
  add(mounted_name(Root::toolchain));
  return options;
}

std::string FileView::source_path() const {
  return concat(mount_, mounted_name(Root::source), '/', replace_all(job_.name, "\"", "'"));
}

std::string FileView::embedded_path(std::string_view name) const {
  return concat(mount_, "embedded/", name);
}

std::string FileView::begin_marker() const {
  return concat("#include \"", mount_, "marker/begin\"\n");
}
std::string FileView::end_marker() const { return concat("#include \"", mount_, "marker/end\"\n"); }

std::optional<int> FileView::redirect(std::string_view path) try {
  Shared copy;
  if (path == source_path()) {
    // Debuggers need the real path. Otherwise the plain name is what `__FILE__` should give.
    const std::string name = replace_all(replace_all(job_.name, "\\", "\\\\"), "\"", "\\\"");
    copy =
        given("source", job_.debug ? job_.source : concat("#line 1 \"", name, "\"\n", job_.source));
    // The host has normalized it, and that line must not count against its limit.
    if (!copy->file) copy->file = file_holding(copy->bytes);
  } else if (path.starts_with(mount_)) {
    path.remove_prefix(mount_.size());
    const std::size_t slash = std::min(path.find('/'), path.size());
    copy = find_mounted(path.substr(0, slash), path.substr(slash));
  } else if (!mount_.starts_with(concat(path, '/'))) {
    const bool is_own = path.starts_with(setup_.scratch_dir) || path.starts_with("/proc/");
    if (!inside_source_ || is_own) return std::nullopt;
    copy = look_up(Root::absolute, tidy(path));
  }
  if (!copy) return -1;
  if (!copy->file) copy->file = file_holding(normalize_source(copy->bytes, os::file_name(path)));
  return copy->file.get();
} catch (const Error& error) {
  if (complaint_.empty()) complaint_ = error.what();
  return -1;
}

FileView::Shared FileView::find_mounted(std::string_view folder, std::string_view path) {
  const std::string name = tidy(path);
  if (name.empty()) return nullptr;
  if (folder == "marker") {
    inside_source_ = name == "begin";
    saw_end_ = saw_end_ || name == "end";
    return given("marker " + name, "\n");
  }
  if (folder == "embedded") return find_embedded(name);
  if (folder == "standard") {
    for (const std::string& dir : embedded_dirs_) {
      // Through a line that includes it, so that its own includes start from its own folder.
      const std::string header = concat(dir, '/', stand_in_for(name));
      if (find_embedded(header)) {
        return given("forward " + header, concat("#include \"", embedded_path(header), "\"\n"));
      }
    }
    return nullptr;
  }
  if (folder == "memory" || folder == mounted_name(Root::source)) {
    if (Shared copy = find_in_memory(name)) return copy;
  }
  if (folder == mounted_name(Root::toolchain)) return look_up(Root::toolchain, name);
  for (const Root root : job_.roots.all()) {
    if (folder == mounted_name(root)) return look_up(root, name);
  }
  return nullptr;
}

FileView::Shared FileView::find_in_memory(std::string_view path) {
  const std::string wanted = resolve_dots(path);
  for (const auto& [name, text] : job_.headers) {
    if (resolve_dots(name) == wanted) return given("memory " + name, text);
  }
  return nullptr;
}

FileView::Shared FileView::find_embedded(std::string_view path) {
  const std::string wanted = resolve_dots(path);
  for (const EmbeddedFile& file : embedded_headers()) {
    if (file.name == wanted) return given("embedded " + wanted, file.text);
  }
  return nullptr;
}

FileView::Shared FileView::given(const std::string& name, std::string_view text) {
  Shared& copy = by_identity_[name];
  if (!copy) copy = std::make_shared<Copy>(Copy{.bytes = std::string(text)});
  return copy;
}

FileView::Shared FileView::look_up(Root root, const std::string& path) {
  const auto known = looked_up_.find({root, path});
  if (known != looked_up_.end()) return known->second;
  return looked_up_[{root, path}] = read(root, path);
}

FileView::Shared FileView::read(Root root, const std::string& path) {
  if (root == Root::toolchain) {
    for (const std::string& dir : setup_.include_dirs) {
      if (Shared copy = copy_file(concat(dir, '/', path))) return copy;
    }
    return nullptr;
  }
  if (job_.roots.frozen) {
    // Which paths named one file is not recorded, so equal texts stand for one.
    const HeaderText* header = job_.roots.find_frozen(root, path);
    if (header == nullptr) return nullptr;
    Shared& copy = by_identity_[concat("frozen ", os::file_name(path), hash(header->text).str())];
    if (!copy) copy = copy_text(header->text);
    return copy;
  }
  const auto folder = job_.roots.folder(root);
  return folder ? copy_file(*folder + path) : nullptr;
}

FileView::Shared FileView::copy_file(const std::string& path) {
  const auto stamp = os::stamp_of(path.c_str());
  if (!stamp) return nullptr;
  Shared& copy = by_identity_[concat("file ", stamp->device, ' ', stamp->inode)];
  if (copy) return copy;
  auto bytes = os::read_file(path, limits::source_bytes + 1);
  if (!bytes) throw os::SystemError("can't read " + in_quotes(path));
  return copy = copy_text(std::move(*bytes));
}

FileView::Shared FileView::copy_text(std::string bytes) {
  bytes_read_ += bytes.size();
  const Digest digest = hash(bytes);
  return std::make_shared<Copy>(Copy{std::move(bytes), digest});
}

bool FileView::replay(const std::vector<Dependency>& dependencies) {
  const auto is_unchanged = [&](const Dependency& dependency) {
    try {
      const Shared copy = look_up(dependency.root, dependency.path);
      return dependency.content == (copy ? std::optional(copy->digest) : std::nullopt);
    } catch (const Error&) {
      return false;  // The compiler will meet the same fault, if it still needs the file.
    }
  };
  if (std::ranges::all_of(dependencies, is_unchanged)) return true;
  looked_up_.clear();
  return false;
}

std::vector<Dependency> FileView::dependencies() const {
  std::vector<Dependency> list;
  list.reserve(looked_up_.size());
  for (const auto& [place, copy] : looked_up_) {
    list.push_back({place.first, place.second, copy ? std::optional(copy->digest) : std::nullopt});
  }
  return list;
}

void FileView::complete(Reply& reply) const {
  if (!complaint_.empty()) reply = rejection(concat(complaint_, '\n', reply.log));
  if (reply.verdict == Verdict::built && !saw_end_) {
    throw Error("it reads files in a way that kjit can't observe, so its output can't be cached");
  }
  reply.dependencies = dependencies();
  for (const auto& [place, copy] : looked_up_) {
    if (copy && place.first != Root::toolchain) {
      reply.headers.push_back({place.first, place.second, copy->bytes});
    }
  }
}

}  // namespace kjit::frontends
