// Locks on a range of a file's bytes, which belong to one opening of the file and not to a process.
#pragma once

#include <fcntl.h>

#include "os/descriptor.h"

namespace kjit::os {

/// These are open-file-description locks. They exclude POSIX locks, and each other within one
/// process too, and closing another descriptor of the file doesn't release them.
struct ByteRange {
  off_t start;
  off_t length;  ///< Zero reaches to the end, and beyond.

  /// `type` is F_RDLCK, F_WRLCK or F_UNLCK. It doesn't wait: false, with `errno` set, if it failed.
  bool lock(const Descriptor& file, short type) const {
    struct flock range = as(type);
    return ::fcntl(file.get(), F_OFD_SETLK, &range) == 0;
  }

  /// The type of a lock that another holds here, or F_UNLCK. F_WRLCK if that can't be told.
  short lock_of_others(const Descriptor& file) const {
    struct flock range = as(F_WRLCK);
    ::fcntl(file.get(), F_OFD_GETLK, &range);
    return range.l_type;
  }

 private:
  struct flock as(short type) const {
    struct flock range{};
    range.l_type = type;
    range.l_start = start;
    range.l_len = length;
    return range;
  }
};

inline constexpr ByteRange whole_file{0, 0};

}  // namespace kjit::os
