// Files that are mapped into memory.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include <string>
#include <string_view>

#include "os/files.h"

namespace kjit::os {

/// A file's bytes, read as they are touched. Empty if it can't be mapped. Only for installed
/// files: one that shrinks meanwhile raises SIGBUS.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const std::size_t size = stamp_of(file).size;
    void* const address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (address != MAP_FAILED) bytes_ = {static_cast<const char*>(address), size};
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() {
    if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  }

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace kjit::os
