// NVRTC's precompiled headers in the cache's folder, where they outlive the worker that made them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "frontends/protocol.h"
#include "os/descriptor.h"

namespace kjit::frontends {

enum class PchState { seen, made, unfit };

/// What is known of one source's precompiled header.
struct PchRecord {
  PchState state = PchState::seen;
  std::vector<Dependency> dependencies{};
  std::string warnings{};  ///< What NVRTC said when it made the header, and doesn't say again.
  Digest checksum{};
};

/// Workers use it at once, without locks. A fault in it is a miss, and is not reported.
///
/// A header is a copy of NVRTC's memory, pointers included, so it serves only a worker with the
/// same addresses. One whose addresses are random finds nothing here, and leaves nothing.
class PchStore {
 public:
  /// `code` is any address in NVRTC.
  PchStore(PchFolder folder, const void* code);

  std::optional<PchRecord> record(Digest source) const;
  /// Empty unless the file is the one that the record describes.
  os::Descriptor open(Digest source, const PchRecord& record) const;
  /// `header` is the file to copy, for a record that says that it was made.
  void put(Digest source, PchRecord record, const std::string& header) const;

 private:
  std::string path_of(Digest source, std::string_view extension) const;
  void trim(std::string_view extension, std::uint64_t max_bytes) const;

  PchFolder folder_;
  const void* code_;
};

}  // namespace kjit::frontends
