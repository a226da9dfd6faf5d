// The files that a compile read or looked for, named so that they can be checked on any machine.
#pragma once

#include <kjit/key.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/codec.h"

namespace kjit {

/// A place that headers come from. Include folders are `first_include`, and count up from it.
enum class Root : std::uint32_t {
  toolchain,
  absolute,
  source,
  first_include,
  condition = UINT32_MAX - 1,  ///< No place: something that its action checks in `matches`.
  twins = UINT32_MAX,          ///< No place: see `twins_dependency`.
};

constexpr Root include_root(std::size_t index) {
  return static_cast<Root>(static_cast<std::size_t>(Root::first_include) + index);
}

constexpr std::size_t include_index(Root root) {
  return static_cast<std::size_t>(root) - static_cast<std::size_t>(Root::first_include);
}

inline std::string name_of(Root root) {
  switch (root) {
    case Root::toolchain: return "toolchain";
    case Root::absolute: return "absolute";
    case Root::source: return "source";
    case Root::condition: return "condition";
    case Root::twins: return "twins";
    default: return "include " + std::to_string(static_cast<unsigned>(root) - 2);
  }
}

/// A file that the compiler looked for.
struct Dependency {
  Root root{};
  std::string path;               ///< If it ends in a slash, not even a folder was there.
  std::optional<Digest> content;  ///< Empty if it was absent.

  friend bool operator==(const Dependency&, const Dependency&) = default;
};

/// One of several paths that had equal contents.
struct Twin {
  Root root{};
  std::string path;
  std::string file;  ///< Equal for those that name one file.
};

/// Records which of the paths name one file, since `#pragma once` can tell. To a release that
/// doesn't know it, it is a file that is absent.
Dependency twins_dependency(std::span<const Twin> twins);
std::vector<Twin> twins_in(const Dependency& dependency);
/// Whether the same paths still name one file. `identify` gives a path's `Twin::file`.
bool twins_hold(const Dependency& dependency,
                const std::function<std::string(Root, const std::string&)>& identify);

/// For a source that reads `KJIT_VERSION`: a file of the toolchain that only this release has.
Dependency release_dependency(int release);

/// A header's bytes, as they were when a compiler read them.
struct HeaderText {
  Root root{};
  std::string path;
  std::string text;
  std::string file{};  ///< If other paths name the same file, something that they all have here.

  std::string identity() const { return file.empty() ? name_of(root) + '/' + path : file; }
};

/// With `..` resolved, for files that are in no real folder.
std::string resolve_dots(std::string_view path);

/// Whether the path, as it is spelled, is the folder or leads through it.
inline bool is_inside(std::string_view path, std::string_view dir) {
  return path.starts_with(dir) && (path.size() == dir.size() || path[dir.size()] == '/');
}

/// Where the user's roots are for one request.
struct UserRoots {
  std::string source_dir;  ///< Empty for source that is not in a file.
  std::vector<std::string> include_dirs;
  /// If set, the only files there are. A replayed recipe has no folders, and lists each file as it
  /// was asked for. Embedded files are one tree under `Root::source`, and the folders are in it.
  std::optional<std::vector<HeaderText>> frozen;

  /// The source's root, then each include folder's.
  std::vector<Root> all() const {
    std::vector<Root> roots{Root::source};
    for (std::size_t i = 0; i < include_dirs.size(); ++i) roots.push_back(include_root(i));
    return roots;
  }

  /// The folder of a root, ending in a slash, or nothing if the root has none.
  std::optional<std::string> folder(Root root) const {
    if (root == Root::absolute) return "/";
    if (root < Root::source) return std::nullopt;
    const std::size_t index = include_index(root);
    if (root != Root::source && index >= include_dirs.size()) return std::nullopt;
    const std::string& dir = root == Root::source ? source_dir : include_dirs[index];
    return dir.empty() ? std::nullopt : std::optional(dir + '/');
  }

  /// The root that a path is in, and the rest of the path. A relative one is in the source's.
  std::pair<Root, std::string> locate(std::string_view path) const;

  const HeaderText* find_frozen(Root root, std::string_view path) const;
};

void fields(auto& io, Is<Dependency> auto& d) { io(d.root, d.path, d.content); }
void fields(auto& io, Is<HeaderText> auto& h) { io(h.root, h.path, h.text, h.file); }
void fields(auto& io, Is<UserRoots> auto& r) { io(r.source_dir, r.include_dirs, r.frozen); }

}  // namespace kjit
