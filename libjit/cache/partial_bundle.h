// The file that an export writes, until it is complete and takes the bundle's name.
#pragma once

#include <string>

#include "os/descriptor.h"

namespace kjit::cache {

/// Whether a file starts as a bundle does.
bool looks_like_bundle(const std::string& path);

/// It is removed unless it is published, or else by a later export if this process is killed.
/// Calls throw SystemError.
class PartialBundle {
 public:
  /// First removes what killed exports left in that folder.
  explicit PartialBundle(std::string destination);
  PartialBundle(const PartialBundle&) = delete;
  PartialBundle& operator=(const PartialBundle&) = delete;
  ~PartialBundle();

  const std::string& path() const { return path_; }
  void publish() const;

 private:
  std::string destination_;
  std::string path_;
  os::Descriptor lock_;  // Tells other exports that this one is alive.
};

}  // namespace kjit::cache
