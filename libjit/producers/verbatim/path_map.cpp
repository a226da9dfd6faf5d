#include "producers/verbatim/path_map.h"

#include <algorithm>

#include "base/text.h"
#include "os/files.h"

namespace kjit::verbatim {
namespace {

using Role = Argument::Role;

bool is_name_character(char c) { return is_word_character(c) || c == '-' || c == '.'; }

bool ends_name(std::string_view text, std::size_t end) {
  return end == text.size() || !is_name_character(text[end]);
}

/// A list such as nvcc's `-I a,b` stays in the key as it is.
bool is_movable(std::string_view path) { return path.starts_with('/') && !contains(path, ","); }

std::vector<std::string> folders_of(const Call& call) {
  std::vector<std::string> named{os::parent_dir(call.job.name)};
  for (const Argument& argument : call.arguments) {
    if (argument.role == Role::folder) named.push_back(argument.value);
    if (argument.role == Role::header) named.push_back(os::parent_dir(argument.value));
  }
  for (std::string& folder : named) {
    while (folder.ends_with('/')) folder.pop_back();
  }
  std::erase_if(named, std::not_fn(is_movable));

  std::vector<std::string> roots;
  if (is_command(call.tool)) {
    const std::string installation = os::parent_dir(os::parent_dir(call.job.options.at(0)));
    roots.push_back(installation.size() > 1 && installation[0] == '/' ? installation : "");
  }
  for (const std::string& folder : named) {
    const auto holds = [&](const std::string& other) {
      return !other.empty() && is_inside(folder, other);
    };
    const auto is_outer = [&](const std::string& other) { return other != folder && holds(other); };
    if (std::ranges::none_of(roots, holds) && std::ranges::none_of(named, is_outer)) {
      roots.push_back(folder);
    }
  }
  return roots;
}

/// Replaces whole paths in one pass, the longest where several start at one place.
std::string replace_paths(std::string_view text, frontends::NamedTexts changes) {
  std::ranges::stable_sort(changes, std::greater{}, [](const auto& c) { return c.first.size(); });
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const auto starts_here = [&](const auto& change) {
      const std::string& old = change.first;
      if (!text.substr(at).starts_with(old)) return false;
      // A name such as `variable` is also a word of the messages, but there no position follows it.
      const std::string_view rest = text.substr(at + old.size());
      if (old.find_first_of("./") != old.npos) return ends_name(text, at + old.size());
      return rest.starts_with('(') || rest.starts_with(':') || rest.starts_with(" :");
    };
    const bool may_start = at == 0 || !is_name_character(text[at - 1]);
    const auto found = may_start ? std::ranges::find_if(changes, starts_here) : changes.end();
    result += found != changes.end() ? found->second : text.substr(at, 1);
    at += found != changes.end() ? found->first.size() : 1;
  }
  return result;
}

}  // namespace

std::string labels::folder(std::size_t index) { return concat("folder ", index + 1); }
std::string labels::file(std::size_t index) { return concat("file ", index + 1); }

std::string placeholder(std::string_view label) { return concat("{kjit:", label, '}'); }

bool mentions(std::string_view text, std::string_view path) {
  for (std::size_t at = text.find(path); at != text.npos; at = text.find(path, at + 1)) {
    const std::size_t end = at + path.size();
    if (end == text.size() || !is_word_character(text[end])) return true;
  }
  return false;
}

PathMap::PathMap(const Call& call)
    : source_(call.job.name),
      roots_{call.job.roots.source_dir, folders_of(call)},
      files_(call.job.outputs) {
  if (call.tool == ToolKind::nvjitlink) {
    for (const auto& [label, bytes] : call.job.headers) {
      files_.push_back(label.substr(label.find(' ') + 1));
    }
  }
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) paths_.push_back({std::string(label), value});
  };
  add(labels::name, os::file_name(source_));
  add(labels::current_folder, roots_.source_dir);
  for (std::size_t i = 0; i < roots_.include_dirs.size(); ++i) {
    add(labels::folder(i), roots_.include_dirs[i]);
  }
  for (std::size_t i = 0; i < files_.size(); ++i) add(labels::file(i), files_[i]);
}

const Path* PathMap::find(std::string_view label) const {
  const auto found = std::ranges::find(paths_, label, &Path::label);
  return found != paths_.end() ? &*found : nullptr;
}

const Path* PathMap::folder_of_source() const {
  const Root root = roots_.locate(source_).first;
  if (root == Root::absolute) return nullptr;
  return find(root == Root::source ? std::string(labels::current_folder)
                                   : labels::folder(include_index(root)));
}

std::string PathMap::portable_path(std::string_view path) const {
  const Root root = roots_.locate(path).first;
  if (root < Root::first_include) return std::string(path);
  const std::size_t index = include_index(root);
  return concat(placeholder(labels::folder(index)), path.substr(roots_.include_dirs[index].size()));
}

std::string PathMap::portable_source() const {
  const std::string name = os::file_name(source_);
  return portable_path(std::string_view(source_).substr(0, source_.size() - name.size())) +
         (name.empty() ? "" : placeholder(labels::name));
}

std::string PathMap::portable(const Argument& argument) const {
  const auto& [role, option, value] = argument;
  if (role == Role::source) return portable_source();
  if ((role == Role::folder || role == Role::header) && is_movable(value)) {
    return option + portable_path(value);
  }
  if (role == Role::output || role == Role::dependency_file || role == Role::dependency_target) {
    const auto file = std::ranges::find(files_, value);
    const auto index = static_cast<std::size_t>(file - files_.begin());
    if (file != files_.end()) return option + placeholder(labels::file(index));
  }
  return option + value;
}

std::string PathMap::relocate(std::string_view text, std::span<const Path> others) const {
  frontends::NamedTexts changes;
  bool has_moved = false;
  for (const auto& [label, old] : others) {
    const Path* const now = find(label);
    if (now == nullptr || old.empty() || label == labels::current_folder) continue;
    changes.emplace_back(old, now->value);
    has_moved = has_moved || old != now->value;
  }
  return has_moved ? replace_paths(text, std::move(changes)) : std::string(text);
}

std::string PathMap::without_paths(std::string_view text) const {
  frontends::NamedTexts changes;
  for (const auto& [label, value] : paths_) {
    if (label != labels::current_folder) changes.emplace_back(value, "");
  }
  return replace_paths(text, std::move(changes));
}

}  // namespace kjit::verbatim
