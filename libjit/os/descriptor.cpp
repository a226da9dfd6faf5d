#include "os/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "os/fork.h"

namespace kjit::os {

SystemError::SystemError(const std::string& what)
    : Error(what + ": " + std::generic_category().message(errno)) {}

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0 || number > STDERR_FILENO) return;
  number_ = ::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(number);
}

Descriptor::~Descriptor() {
  if (number_ < 0) return;
  const int saved = errno;
  if (private_) stop_closing_in_children(number_);
  ::close(number_);
  errno = saved;
}

void Descriptor::keep_from_children() {
  if (number_ < 0) return;
  close_in_children(number_);
  private_ = true;
}

bool Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

std::string Descriptor::read(std::size_t limit) const {
  struct stat status{};
  ::fstat(number_, &status);
  const bool seekable = S_ISREG(status.st_mode);
  std::string bytes(std::min(limit, static_cast<std::size_t>(status.st_size) + 512), '\0');
  std::size_t size = 0;
  while (size < limit) {
    if (size == bytes.size()) bytes.resize(std::min(limit, size * 2));
    char* const into = bytes.data() + size;
    const ssize_t count =
        seekable ? ::pread(number_, into, bytes.size() - size, static_cast<off_t>(size))
                 : ::read(number_, into, bytes.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw SystemError("read");
    if (count > 0) size += static_cast<std::size_t>(count);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace kjit::os
