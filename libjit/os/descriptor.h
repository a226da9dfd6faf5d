// File descriptors that close themselves, and the error of a system call.
#pragma once

#include <kjit/error.h>

#include <string>
#include <string_view>
#include <utility>

namespace kjit::os {

/// A system call failed.
class SystemError : public Error {
 public:
  /// Appends the description of `errno`.
  explicit SystemError(const std::string& what);
};

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes the result of a call such as `open`, which may be -1. It is moved above 2, where a host
  /// that closed its standard descriptors won't print into it.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), private_(other.private_) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    std::swap(private_, other.private_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  /// Hands it to another owner. Not for one that is kept from children.
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

  /// Keeps it from a forked child, whose copy would hold a lock or a worker alive.
  void keep_from_children();

  /// Writes at the file's position. False, with `errno` set, if not all of it went.
  bool write(std::string_view bytes) const;
  /// From the start of the file, up to `limit` bytes. Throws SystemError.
  std::string read(std::size_t limit) const;

 private:
  int number_ = -1;
  bool private_ = false;
};

}  // namespace kjit::os
