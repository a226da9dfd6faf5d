#include "actions/dependency_checker.h"

#include <kjit/version.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "base/limits.h"
#include "os/files.h"

namespace kjit::actions {

/// Finds dependencies in their roots' folders.
class DependencyChecker::Files {
 public:
  Files(const UserRoots& roots, const Tool* tool, std::span<const std::string> immutable_dirs = {})
      : roots_(roots), tool_(tool), immutable_dirs_(immutable_dirs) {}

  /// A hash of all the files' stamps, or nothing if one is too new to be trusted.
  std::optional<Digest> fingerprint(std::span<const Dependency> dependencies, Digest list) {
    folders_.clear();
    opens_folders_ = dependencies.size() > 8;
    std::string states(bytes_of(list));
    states.reserve(sizeof list + dependencies.size() * sizeof(os::Stamp));
    bool is_trusted = true;
    for (const Dependency& dependency : dependencies) append_state(dependency, states, is_trusted);
    if (!is_trusted) return std::nullopt;
    return Hasher("witness").add("release", KJIT_VERSION).add("states", hash(states)).finish();
  }

  std::optional<std::string> text(const Dependency& dependency) {
    static const Dependency this_release = release_dependency(KJIT_VERSION);
    if (dependency == this_release) return "";
    if (roots_.frozen && dependency.root != Root::toolchain) {
      const HeaderText* header = roots_.find_frozen(dependency.root, dependency.path);
      return header != nullptr ? std::optional(header->text) : std::nullopt;
    }
    for (const std::string& dir : folders_of(dependency.root).paths) {
      const std::string path = concat(dir, '/', dependency.path);
      if (path.ends_with('/') && os::exists(path.substr(0, path.size() - 1))) return "";
      // One that can't be read must equal nothing that was ever stored.
      if (os::stamp_of(path.c_str())) {
        auto bytes = os::read_file(path, limits::source_bytes + 1);
        return bytes ? std::move(bytes) : random_digest().str();
      }
    }
    return std::nullopt;
  }

  /// What it is now, if that is not what it was.
  std::optional<Dependency> change(const Dependency& dependency) {
    if (dependency.root == Root::twins) {
      const auto identify = [&](Root root, const std::string& path) {
        return identity(root, path);
      };
      return twins_hold(dependency, identify) ? std::nullopt : std::optional(dependency);
    }
    const auto bytes = text(dependency);
    const auto content = bytes ? std::optional(hash(*bytes)) : std::nullopt;
    if (content == dependency.content) return std::nullopt;
    return Dependency{dependency.root, dependency.path, content};
  }

 private:
  struct Folders {
    std::vector<std::string> paths;
    std::vector<os::Descriptor> open;
    std::optional<Digest> immutable;  ///< If they all are, a hash of where they are.
    bool are_open = true;             ///< False if one exists, and could not be opened.
  };

  /// Equal for paths in the user's roots that name one file.
  std::string identity(Root root, const std::string& path) const {
    if (roots_.frozen) {
      const HeaderText* header = roots_.find_frozen(root, path);
      return header != nullptr ? header->identity() : "";
    }
    const auto folder = roots_.folder(root);
    const auto stamp = folder ? os::stamp_of((*folder + path).c_str()) : std::nullopt;
    return stamp ? concat(stamp->device, ' ', stamp->inode) : "";
  }

  /// What stands for the file in a fingerprint. Clears `is_trusted` if that can't be trusted yet.
  void append_state(const Dependency& dependency, std::string& states, bool& is_trusted) {
    if (dependency.root == Root::twins) return;  // The files' own stamps have their inodes.
    const Folders& folders = folders_of(dependency.root);
    if (folders.immutable && !contains(dependency.path, "..")) {
      states += bytes_of(*folders.immutable);
      return;
    }
    const std::optional<os::Stamp> stamp = stamp_in(folders, dependency.path);
    is_trusted = is_trusted && folders.are_open && !(stamp && stamp->is_very_new());
    states += bytes_of(stamp.value_or(os::Stamp{}));
  }

  std::optional<os::Stamp> stamp_in(const Folders& folders, const std::string& path) const {
    for (std::size_t i = 0; i < (opens_folders_ ? folders.open.size() : folders.paths.size());
         ++i) {
      const auto stamp = opens_folders_ ? stamp_at(path, folders.open[i])
                                        : stamp_at(concat(folders.paths[i], '/', path), {});
      if (stamp) return stamp;
    }
    return std::nullopt;
  }

  static std::optional<os::Stamp> stamp_at(const std::string& path, const os::Descriptor& dir) {
    if (!path.ends_with('/')) return os::stamp_of(path.c_str(), dir);
    const bool exists = os::exists(path.substr(0, path.size() - 1), dir);
    return exists ? std::optional(os::Stamp{.size = 1}) : std::nullopt;
  }

  const Folders& folders_of(Root root) {
    const auto [known, is_new] = folders_.try_emplace(root);
    Folders& folders = known->second;
    if (!is_new) return folders;
    if (root == Root::toolchain && tool_ != nullptr) {
      std::ranges::copy(tool_->include_dirs(), std::back_inserter(folders.paths));
    }
    if (auto dir = roots_.folder(root)) folders.paths.push_back(std::move(*dir));
    for (const std::string& path : folders.paths) {
      if (!opens_folders_) break;
      if (os::Descriptor dir = os::open_dir(path)) {
        folders.open.push_back(std::move(dir));
      } else if (errno != ENOENT && errno != ENOTDIR) {
        folders.are_open = false;
      }
    }
    if (immutable_dirs_.empty()) return folders;

    std::vector<std::string> real;
    real.reserve(folders.paths.size());
    for (const std::string& path : folders.paths) real.push_back(os::real_path(path) + '/');
    const auto is_immutable = [&](const std::string& path) {
      return std::ranges::any_of(immutable_dirs_,
                                 [&](const auto& dir) { return path.starts_with(dir); });
    };
    if (std::ranges::all_of(real, is_immutable)) folders.immutable = hash(encode(real));
    return folders;
  }

  const UserRoots& roots_;
  const Tool* tool_;
  std::span<const std::string> immutable_dirs_;
  std::map<Root, Folders> folders_;
  /// An open folder shortens each `stat`, which pays only for many files.
  bool opens_folders_ = false;
};

DependencyChecker::DependencyChecker(const Config& config, cache::MetadataStore& metadata)
    : metadata_(metadata) {
  for (const std::string& dir : config.immutable_dirs) {
    if (const std::string real = os::real_path(os::absolute(dir)); !real.empty()) {
      immutable_dirs_.push_back(real + '/');
    }
  }
}

/// A template's kernels tend to come one after another, and have one fingerprint.
bool DependencyChecker::is_known(Digest fingerprint) {
  if (const std::lock_guard lock(mutex_); fingerprint == last_fingerprint_) return true;
  if (!metadata_.get(fingerprint)) return false;
  const std::lock_guard lock(mutex_);
  last_fingerprint_ = fingerprint;
  return true;
}

bool DependencyChecker::are_unchanged(std::span<const Dependency> dependencies, Digest list,
                                      Files files) {
  const std::optional<Digest> fingerprint = files.fingerprint(dependencies, list);
  if (fingerprint && is_known(*fingerprint)) return true;

  const auto is_same = [&](const Dependency& d) { return !files.change(d); };
  if (!std::ranges::all_of(dependencies, is_same)) return false;
  // The stamps vouch for the hashes only if nothing moved while the files were being read.
  if (fingerprint && files.fingerprint(dependencies, list) == fingerprint)
    metadata_.put(*fingerprint, "");
  return true;
}

bool DependencyChecker::are_unchanged(std::span<const Dependency> dependencies,
                                      const UserRoots& roots) {
  if (dependencies.empty()) return true;
  if (roots.frozen) return changes(dependencies, roots, nullptr).empty();
  Encoder list;
  for (const Dependency& dependency : dependencies) list(dependency);
  return are_unchanged(dependencies, hash(list.take()), Files(roots, nullptr, immutable_dirs_));
}

bool DependencyChecker::are_unchanged(Digest list, cache::Tier& tier, const Tool& tool,
                                      bool may_be_absent) {
  Hasher name("checked");
  name.add("list", list);
  for (const std::string& dir : tool.include_dirs()) name.add("in", dir);
  const Digest checked = name.finish();
  if (const std::lock_guard lock(mutex_); checked_.contains(checked)) return true;

  const Bytes bytes = tier.blob(list);
  const UserRoots none;
  if (!bytes) return false;
  const auto dependencies = decode<std::vector<Dependency>>(*bytes);
  if (!are_unchanged(dependencies, list, Files(none, &tool, immutable_dirs_))) {
    const auto is_absent = [](const Dependency& now) { return !now.content; };
    return may_be_absent && std::ranges::all_of(changes(dependencies, none, &tool), is_absent);
  }
  const std::lock_guard lock(mutex_);
  checked_.insert(checked);
  return true;
}

void DependencyChecker::forget() {
  const std::lock_guard lock(mutex_);
  checked_.clear();
}

std::vector<Dependency> DependencyChecker::changes(std::span<const Dependency> dependencies,
                                                   const UserRoots& roots, const Tool* tool) {
  Files files(roots, tool);
  std::vector<Dependency> changed;
  for (const Dependency& dependency : dependencies) {
    if (auto now = files.change(dependency)) changed.push_back(std::move(*now));
  }
  return changed;
}

Bytes DependencyChecker::text_of(const Dependency& dependency, const UserRoots& roots) {
  auto text = Files(roots, nullptr).text(dependency);
  return text ? make_bytes(std::move(*text)) : nullptr;
}

}  // namespace kjit::actions
