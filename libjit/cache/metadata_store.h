// Small values that took long to find, such as what a compiler supports. They stay on this machine,
// and any may be lost.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "cache/local_database.h"

namespace kjit::cache {

class MetadataStore {
 public:
  explicit MetadataStore(LocalDatabase& database) : database_(database) {}

  std::optional<std::string> get(Digest key);
  /// Other processes see it within a few seconds, or after `flush`.
  void put(Digest key, std::string value);
  void flush() { database_.flush(); }

 private:
  LocalDatabase& database_;
  std::mutex mutex_;
  std::unordered_map<Digest, std::string, DigestHash> recent_;
};

}  // namespace kjit::cache
