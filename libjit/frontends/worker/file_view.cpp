#include "frontends/worker/file_view.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "core/source_text.h"
#include "frontends/host_code/host_names.h"
#include "frontends/worker/embedded.h"
#include "frontends/worker/options.h"
#include "frontends/worker/stand_ins.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

constexpr Found real_file{Found::Kind::real};
constexpr Found no_file{Found::Kind::nothing};
constexpr Found any_folder{Found::Kind::folder};

/// Without empty and `.` steps. `..` stays: only the system knows where it leads past a link.
std::string tidy(std::string_view path) {
  std::vector<std::string_view> steps = split(path, '/');
  std::erase_if(steps, [](std::string_view step) { return step.empty() || step == "."; });
  return join(steps, "/");
}

}  // namespace

std::string line_directive(std::string_view name) {
  std::string line = "#line 1 \"";
  for (const char letter : name) {
    if (const auto byte = static_cast<unsigned char>(letter); byte < ' ') {
      line += concat('\\', 0, byte / 8, byte % 8);
    } else {
      line += concat(contains("\"\\?", {&letter, 1}) ? "\\" : "", letter);
    }
  }
  return line + "\"\n";
}

FileView::FileView(const Setup& setup, const Job& job, Snapshot& snapshot,
                   std::vector<std::string> embedded_dirs)
    : setup_(setup),
      job_(job),
      snapshot_(snapshot),
      embedded_dirs_(std::move(embedded_dirs)),
      source_path_(
          concat(mount, mounted_name(Root::source), '/', replace_all(job.name, "\"", "'"))),
      paths_in_options_(paths_in_options(job)),
      may_preprocess_early_(setup.compiler == Compiler::nvrtc || includes_by_option(job)) {
  install_redirector(this);
}

std::vector<std::string> FileView::include_options() const {
  std::vector<std::string> options;
  const auto add = [&](std::string_view folder) { options.push_back(concat("-I", mount, folder)); };
  if (!job_.headers.empty()) add("memory");
  for (std::size_t i = 0; i < job_.roots.include_dirs.size(); ++i) {
    add(mounted_name(include_root(i)));
  }
  if (job_.standard_headers) add("standard");
  add(mounted_name(Root::toolchain));
  return options;
}

std::string FileView::embedded_path(std::string_view name) {
  return concat(mount, "embedded/", name);
}

std::string FileView::begin_marker() { return concat("#include \"", mount, "marker/begin\"\n"); }
std::string FileView::end_marker() { return concat("#include \"", mount, "marker/end\"\n"); }

std::string FileView::resume_marker() { return concat("#include \"", mount, "marker/resume\"\n"); }

bool FileView::has_shown(std::string_view name) const {
  return std::ranges::any_of(
             made_up_, [&](const auto& file) { return uses_name(file.second.bytes, name); }) ||
         std::ranges::any_of(headers_,
                             [&](const auto& file) { return uses_name(file.second, name); });
}

Found FileView::made_up(const std::string& identity, const auto& make) {
  Text& text = made_up_[identity];
  if (text.number == 0) text = {std::string(make()), new_file_number()};
  return {Found::Kind::file, text.bytes, text.number};
}

Found FileView::redirect(std::string_view path, FileUse use) try {
  if (use == FileUse::write) return real_file;
  if (path == source_path_) return find_source();
  if (path.starts_with(mount)) {
    path.remove_prefix(mount.size());
    const std::size_t slash = std::min(path.find('/'), path.size());
    return find_mounted(path.substr(0, slash), tidy(path.substr(slash)));
  }
  if (path.starts_with('/')) {
    return mount.starts_with(concat(path, '/')) ? any_folder
                                                : find_absolute(std::string(path), use);
  }
  // A compiler's current folder is its scratch folder, and an OpenCL driver's is the host's.
  const bool is_elsewhere =
      contains(concat('/', path, '/'), "/../") ||
      (setup_.compiler == Compiler::opencl_driver && phase_ == Phase::in_source);
  return is_elsewhere ? no_file : real_file;
} catch (const Error& error) {
  if (complaint_.empty()) complaint_ = error.what();
  return no_file;
}

/// The host has normalized it. Unless debuggers need its path, `__FILE__` gives its plain name.
Found FileView::find_source() {
  return made_up("source", [&] {
    return (job_.debug ? debug_line(mounted_name(Root::source), job_.name)
                       : line_directive(job_.name)) +
           for_device(job_.source);
  });
}

Found FileView::find_mounted(std::string_view folder, const std::string& name) {
  if (name.empty()) return any_folder;
  if (folder == "marker") {
    phase_ = name == "end" ? Phase::after_source : Phase::in_source;
    has_read_source_ = has_read_source_ || name == "begin";
    return made_up("marker " + name, [] { return "\n"; });
  }
  if (folder == "embedded") return find_embedded(name);
  if (folder == "standard") return find_stand_in(name);
  if (folder == "memory" || folder == mounted_name(Root::source)) {
    if (const Found found = find_in_memory(folder, name); found.kind == Found::Kind::file) {
      return found;
    }
  }
  if (folder == mounted_name(Root::toolchain)) return find_in_snapshot(Root::toolchain, name);
  for (const Root root : job_.roots.all()) {
    if (folder == mounted_name(root)) return find_in_snapshot(root, name);
  }
  return any_folder;
}

Found FileView::find_stand_in(const std::string& name) {
  std::vector<std::string> candidates;
  candidates.reserve(embedded_dirs_.size() + 1);
  for (const std::string& dir : embedded_dirs_)
    candidates.push_back(concat(dir, '/', stand_in_for(name)));
  // For other targets, only a host could use any of Thrust and CUB.
  const bool is_nvidias = setup_.compiler != Compiler::nvrtc && contains(name, ".") &&
                          (name.starts_with("thrust/") || name.starts_with("cub/"));
  if (job_.hides_host_headers && (is_nvidias || host_code::is_host_header(name))) {
    candidates.push_back(concat("host/", stand_in_for_host_header(name)));
  }
  for (const std::string& header : candidates) {
    if (find_embedded(header).kind != Found::Kind::file) continue;
    // Through a line that includes it, so that its own includes start from its own folder.
    return made_up("forward " + header,
                   [&] { return concat("#include \"", embedded_path(header), "\"\n"); });
  }
  return any_folder;
}

std::optional<host_code::Header> FileView::find_users_header(const std::string& includer,
                                                             std::string_view name,
                                                             bool is_quoted) {
  install_redirector(nullptr);  // Or this would see its own reading of the files.
  phase_ = Phase::in_source;
  if (name == source_path_) return host_code::Header{source_path_, job_.source};
  std::vector<std::string> paths;
  if (is_quoted) paths.push_back(concat(os::parent_dir(includer), '/', name));
  paths.push_back(concat(mount, "memory/", name));
  for (std::size_t i = 0; i < job_.roots.include_dirs.size(); ++i) {
    paths.push_back(concat(mount, mounted_name(include_root(i)), '/', name));
  }
  if (name.starts_with('/')) paths = {std::string(name)};
  for (const std::string& path : paths) {
    if (path.starts_with(embedded_path(""))) continue;
    const Found found = redirect(path, FileUse::read);
    if (found.kind == Found::Kind::file) return host_code::Header{path, found.bytes};
  }
  return std::nullopt;
}

/// Outside the source a compiler also looks around its own installation, which is no dependency.
Found FileView::find_absolute(const std::string& path, FileUse use) {
  const std::string name = tidy(path);
  const auto is_under = [&](std::string_view dir) { return name.starts_with(tidy(dir)); };
  if ((is_under(setup_.scratch_dir) && resolve_dots(name).starts_with(tidy(setup_.scratch_dir))) ||
      name.starts_with("proc/") || name.starts_with("sys/")) {
    return real_file;
  }
  if (phase_ == Phase::in_source) return find_in_snapshot(Root::absolute, name);

  const bool may_be_included = phase_ == Phase::before_source && has_read_includes_;
  bool is_users = may_be_included || std::ranges::any_of(paths_in_options_, is_under);
  if (!is_users && use == FileUse::read) {
    if (phase_ == Phase::before_source) compilers_own_.insert(name);
    // The assembler's `.include` and `.incbin`. An OpenCL driver goes on to read its own library.
    is_users = setup_.compiler != Compiler::opencl_driver && !compilers_own_.contains(name) &&
               (os::stamp_of(path.c_str()) ||
                (job_.roots.frozen && job_.roots.find_frozen(Root::absolute, name) != nullptr));
  }
  if (!is_users || os::is_dir(path)) return real_file;
  // Under a folder such as that of `--rocm-path`, clang looks at many files that it doesn't read.
  if (use == FileUse::status && !may_be_included && os::stamp_of(path.c_str())) return real_file;
  const Found found = find_in_snapshot(Root::absolute, name);
  if (found.kind == Found::Kind::file) return found;
  // In a replay, the folders of the files that options name may be gone.
  const auto is_inside = [&](const HeaderText& file) {
    return file.root == Root::absolute && file.path.starts_with(name + '/');
  };
  return job_.roots.frozen && std::ranges::any_of(*job_.roots.frozen, is_inside) ? any_folder
                                                                                 : no_file;
}

Found FileView::find_in_memory(std::string_view folder, std::string_view path) {
  const std::string wanted = resolve_dots(path);
  for (const auto& header : job_.headers) {
    if (resolve_dots(header.first) != wanted) continue;
    has_read_includes_ = true;
    return made_up("memory " + header.first,
                   [&] { return debug_line(folder, wanted) + for_device(header.second); });
  }
  return any_folder;
}

Found FileView::find_embedded(std::string_view path) {
  const std::string wanted = resolve_dots(path);
  for (const EmbeddedFile& file : embedded_headers()) {
    if (file.name == wanted) return made_up("embedded " + wanted, [&] { return file.text; });
  }
  return any_folder;
}

Found FileView::find_in_snapshot(Root root, const std::string& path) {
  const Snapshot::File* const file = snapshot_.find(root, path);
  if (file == nullptr) return any_folder;
  if (may_preprocess_early_ && phase_ == Phase::before_source && root != Root::toolchain &&
      (contains(file->bytes, "include") || contains(file->bytes, "import"))) {
    has_read_includes_ = true;
  }
  // Outside the source, clang may want a binary file. NVRTC only goes back to quote a header.
  if (phase_ != Phase::in_source && root != Root::toolchain && setup_.compiler != Compiler::nvrtc) {
    return {Found::Kind::file, file->bytes, file->number};
  }
  std::string& text = headers_[file];
  if (text.empty()) {
    const std::string name = job_.roots.folder(root).value_or("") + path;
    text = normalize_source(file->bytes, name);
    if (root != Root::toolchain) text = for_device(text);
    if (root >= Root::source) text.insert(0, debug_line(mounted_name(root), path));
  }
  return {Found::Kind::file, text, file->number};
}

std::string FileView::for_device(const std::string& text) const {
  if (job_.device_code.empty()) return text;
  const auto found = job_.device_code.find(hash(text));
  return found != job_.device_code.end() ? found->second : text;
}

/// Points line information at the host's copy of a file. A path can hold what `#include` can't, so
/// the files are not mounted there.
std::string FileView::debug_line(std::string_view folder, std::string_view path) const {
  if (job_.sources_dir.empty()) return "";
  const std::string copy = concat(job_.sources_dir, '/', folder, '/', path);
  // PTX has no way to put a quote in a file's name.
  return line_directive(setup_.compiler == Compiler::nvrtc ? replace_all(copy, "\"", "'") : copy);
}

void FileView::complete(Reply& reply) const {
  if (!complaint_.empty()) {
    reply = rejection(std::move(reply.log));
    reply.cause = complaint_;
  }
  if (reply.verdict == Verdict::built && phase_ != Phase::after_source) {
    throw Error("it reads files in a way that kjit can't observe, so its output can't be cached");
  }
  snapshot_.complete(reply);
}

}  // namespace kjit::frontends
