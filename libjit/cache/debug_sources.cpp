#include "cache/debug_sources.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "cache/location.h"
#include "os/files.h"
#include "os/folders.h"

namespace kjit::cache {
namespace {

std::string mark_in(const std::string& folder) { return folder + "/.kjit"; }

bool is_folder_itself(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::uint64_t space_under(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return 0;
  // Some file systems allocate blocks only later.
  auto bytes = static_cast<std::uint64_t>(std::max(status.st_blocks * 512, status.st_size));
  if (!S_ISDIR(status.st_mode)) return bytes;
  for (const std::string& inner : os::entries_starting(path, "")) bytes += space_under(inner);
  return bytes;
}

/// kjit writes a subfolder for each root of a compile. A file that was put beside those stays.
void remove_folder(const std::string& folder) {
  if (!is_folder_itself(folder)) return;
  for (const std::string& root : os::entries_starting(folder, "")) {
    if (is_folder_itself(root)) os::remove_tree(root);
  }
  os::remove_file(mark_in(folder));
  ::rmdir(folder.c_str());
}

}  // namespace

std::string DebugSources::folder_of(const Key& key) const {
  return concat(cache_dir_, '/', sources_folder(key));
}

std::uint64_t DebugSources::mark(const Key& key) const {
  const std::string mark = mark_in(folder_of(key));
  os::create_file(mark, 0666);
  ::utimensat(AT_FDCWD, mark.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
  return space_under(folder_of(key));
}

void DebugSources::remove(Store& store, const Key& key) const {
  if (!dry_run_) remove_folder(folder_of(key));
  store.set_source_bytes(key, 0);
}

void DebugSources::trim(Store& store, std::uint64_t max_bytes) const {
  if (store.source_bytes() <= max_bytes) return;
  std::vector<std::pair<std::int64_t, Key>> uses;
  for (const Key& key : store.keys_with_sources()) {
    const auto mark = os::stamp_of(mark_in(folder_of(key)).c_str());
    uses.emplace_back(mark ? mark->modified_ns : 0, key);
  }
  std::ranges::sort(uses, {}, [](const auto& use) { return use.first; });
  for (const auto& [time, key] : uses) {
    if (store.source_bytes() <= max_bytes) return;
    remove(store, key);
  }
}

void DebugSources::remove_all(Store* store) const {
  for (const std::string& folder : os::entries_starting(cache_dir_ + "/sources", "")) {
    const std::string name = os::file_name(folder);
    if (!is_digest(name)) continue;
    if (os::stamp_of(mark_in(folder).c_str()) ||
        (store != nullptr && !store->list({.key_prefix = name}, nullptr, 1).empty())) {
      remove_folder(folder);
    } else {
      ::rmdir(folder.c_str());  // A compile that failed left it empty.
    }
  }
}

}  // namespace kjit::cache
