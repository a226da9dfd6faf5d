// Builds a stored call again, with this machine's tools. Its files are written to a scratch folder,
// from which the new entry serves the program like any that was made elsewhere.
#pragma once

#include <functional>
#include <optional>

#include "producers/verbatim/compile.h"

namespace kjit::verbatim {

class Rebuild {
 public:
  /// `read_blob` gives null for a text that is missing. Without `target`, the call keeps its own.
  /// Throws Uncacheable if no result of this machine's could serve the program.
  Rebuild(cache::Entry entry, std::function<Bytes(Digest)> read_blob,
          const std::optional<Target>& target);

  /// The tool, the kernel and the target.
  std::string name() const;
  /// Equal for entries that differ only in the tool that built them.
  Digest fingerprint() const;
  /// Returns whether it had to compile. Throws as `compile` does, and CompileError.
  bool run(producers::Services& services, Tools& tools) const;

 private:
  void retarget(const Target& target);
  std::string text(Digest digest) const;
  std::string setting(std::string_view label) const;
  void write_files(const UserRoots& roots) const;

  cache::Entry entry_;
  std::function<Bytes(Digest)> read_blob_;
  ToolKind tool_{};
};

}  // namespace kjit::verbatim
