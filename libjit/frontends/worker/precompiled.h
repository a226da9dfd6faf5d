#pragma once

#include <list>
#include <string>
#include <vector>

#include "base/hash.h"
#include "frontends/worker/file_view.h"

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
  std::string option_for(Digest source, FileView& files);
  /// After that compile. `created` says whether NVRTC wrote the header that it was asked for.
  void record(Digest source, const FileView& files, bool created);

 private:
  struct Source {
    Digest digest;
    bool is_ready = false;
    std::vector<Dependency> dependencies;
  };
  std::string path_of(Digest source) const { return dir_ + '/' + source.str() + ".pch"; }

  std::string dir_;
  std::list<Source> recent_;  // The latest first.
};

}  // namespace kjit::frontends
