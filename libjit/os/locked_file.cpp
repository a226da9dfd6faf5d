#include "os/locked_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.h"
#include "os/files.h"

namespace kjit::os {

LockedFile::LockedFile(std::string path, unsigned mode)
    : path_(std::move(path)),
      file_(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, mode)) {
  if (!file_) throw SystemError("can't open " + in_quotes(path_));
  file_.keep_from_children();
}

bool LockedFile::try_lock() {
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK || errno == EINTR) return false;
  throw SystemError("can't lock " + in_quotes(path_));
}

// Closing would not do: a process being spawned holds a copy of the descriptor for a moment.
void LockedFile::unlock() {
  if (file_) ::flock(file_.get(), LOCK_UN);
}

bool LockedFile::is_current() const {
  const auto named = stamp_of(path_.c_str());
  return named && named->same_file(stamp_of(file_));
}

void LockedFile::remove() const {
  if (is_current()) remove_file(path_);
}

void LockedFile::touch() const { ::futimens(file_.get(), nullptr); }

std::int64_t LockedFile::last_touch() const { return stamp_of(file_).modified_ns; }

void LockedFile::write_note(std::string_view note) const {
  if (::ftruncate(file_.get(), 0) == 0) file_.write(note);
}

std::string LockedFile::read_note() const { return file_.read(SIZE_MAX); }

}  // namespace kjit::os
