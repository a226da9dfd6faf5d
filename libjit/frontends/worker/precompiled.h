// NVRTC's precompiled headers.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "frontends/worker/snapshot.h"

namespace kjit::frontends {

/// Decides when NVRTC makes and uses precompiled headers, and validates them, which it doesn't.
///
/// One holds a whole source with its defines and options, so it serves that source's other
/// template arguments. Making it costs about as much as a compile, so it is made only for a source
/// with large headers that comes a second time.
class PrecompiledHeaders {
 public:
  explicit PrecompiledHeaders(std::string dir) : dir_(std::move(dir)) {}

  /// The option that this compile should have, or empty. Using a header adds its files to `files`.
  std::string option_for(Digest source, Snapshot& files);
  /// After a compile that succeeded without making a header.
  void note_compile(Digest source, const Snapshot& files);

  /// These are about the source that `option_for` last gave an option for.
  void note_created(const Snapshot& files) { recent_.front().dependencies = files.dependencies(); }
  /// What NVRTC said about the source, which it doesn't say again when it uses the header.
  std::string& warnings() { return recent_.front().warnings; }
  /// Compiles it in full from now on.
  void give_up() { recent_.front().is_unfit = true; }

 private:
  struct Source {
    Digest digest;
    std::optional<std::vector<Dependency>> dependencies{};  ///< Set once it has a header.
    std::string warnings{};
    bool is_unfit = false;
  };
  std::string path_of(Digest source) const { return dir_ + '/' + source.str() + ".pch"; }

  std::string dir_;
  std::list<Source> recent_;  // The latest first.
};

}  // namespace kjit::frontends
