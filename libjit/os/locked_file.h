// File locks.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace kjit::os {

/// An open file that one holder at a time can lock, across threads and processes. The system
/// releases the lock when its holder dies.
class LockedFile {
 public:
  /// Creates the file if need be. Throws SystemError.
  explicit LockedFile(std::string path, unsigned mode = 0600);
  LockedFile(LockedFile&&) = default;
  LockedFile& operator=(LockedFile&&) = default;
  ~LockedFile() { unlock(); }

  /// Throws SystemError where the file system has no locks.
  bool try_lock();
  void unlock();

  /// Whether the path still names this file. A lock on one that was removed excludes nobody.
  bool is_current() const;
  /// Removes the path, unless it names another file by now.
  void remove() const;

  /// The holder's sign of life, and its time as others see it.
  void touch() const;
  std::int64_t last_touch() const;

  /// A note from the holder, which others can still read after `remove`.
  void write_note(std::string_view note) const;
  std::string read_note() const;

 private:
  std::string path_;
  Descriptor file_;
};

}  // namespace kjit::os
