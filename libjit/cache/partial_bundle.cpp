#include "cache/partial_bundle.h"

#include <sys/stat.h>

#include <ctime>

#include "os/byte_range.h"
#include "os/files.h"

namespace kjit::cache {
namespace {

/// The name that `create_unique_file` made this one from. Empty if it made none.
std::string_view destination_of(std::string_view path) {
  constexpr std::string_view infix = ".partial-";
  const std::size_t at = path.rfind(infix);
  return at != path.npos && path.size() == at + infix.size() + 6 ? path.substr(0, at) : "";
}

/// A bundle that was finished and later given such a name is readable to all.
bool is_abandoned(const std::string& path, bool has_same_destination) {
  const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (::fstat(file.get(), &status) != 0 || status.st_mode != (S_IFREG | 0600)) return false;
  // Not every file system shows the locks of other nodes, which may be exporting their own shares.
  constexpr std::time_t hour = 3600;
  const bool is_old = status.st_mtime + hour < std::time(nullptr);
  const bool is_leftover = status.st_size == 0
                               ? has_same_destination && is_old
                               : (has_same_destination || is_old) && looks_like_bundle(path);
  return is_leftover && os::whole_file.lock_of_others(file) == F_UNLCK;
}

}  // namespace

bool looks_like_bundle(const std::string& path) {
  const std::string start = os::read_file(path, 72).value_or("");
  return start.starts_with("SQLite format 3") && start.ends_with("kjtb");
}

PartialBundle::PartialBundle(std::string destination) : destination_(std::move(destination)) {
  for (const std::string& path : os::entries_starting(os::parent_dir(destination_), "")) {
    const std::string_view meant = destination_of(path);
    if (!meant.empty() && is_abandoned(path, os::file_name(meant) == os::file_name(destination_))) {
      os::remove_file(path);
    }
  }
  path_ = os::create_unique_file(destination_);
  lock_ = os::Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  lock_.keep_from_children();
  os::ByteRange{0, 1}.lock(lock_, F_RDLCK);
}

PartialBundle::~PartialBundle() { os::remove_file(path_); }

void PartialBundle::publish() const { os::publish_file(path_, destination_); }

}  // namespace kjit::cache
