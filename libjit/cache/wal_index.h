// The `-shm` file, through which the connections to a database share the index of its log.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace kjit::cache {

/// One connection's view of the index, by the rules of https://sqlite.org/walformat.html.
/// The calls are those of SQLite's `xShmMap` and `xShmLock`, and return its status codes.
class WalIndex {
 public:
  /// A new file gets the owner and the permissions of `database`.
  WalIndex(const std::string& path, const struct stat& database);
  WalIndex(const WalIndex&) = delete;
  WalIndex& operator=(const WalIndex&) = delete;
  ~WalIndex();

  int map(std::size_t region, std::size_t region_bytes, bool may_extend, void volatile** address);
  int lock(int first, int count, int flags) const;

 private:
  int attach(std::size_t region_bytes);
  int write_zeros(std::size_t start, std::size_t end) const;

  os::Descriptor file_;
  bool is_read_only_ = false;
  bool is_attached_ = false;
  std::vector<std::span<char>> mappings_;  // Each ends with the region of its number.
};

/// SQLite's status for a lock that was asked for, or a write, that has just failed.
int failed_lock_status();
int failed_write_status();

}  // namespace kjit::cache
