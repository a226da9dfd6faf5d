// NVRTC's precompiled headers.
#pragma once

#include <list>
#include <string>

#include "frontends/worker/pch_store.h"
#include "frontends/worker/snapshot.h"

namespace kjit::frontends {

/// Decides when NVRTC makes and uses precompiled headers, and validates them, which it doesn't.
///
/// Making one costs about as much as a compile. So it is made only for a source with large headers
/// that comes a second time, to this worker or another, with those headers unchanged.
class PrecompiledHeaders {
 public:
  explicit PrecompiledHeaders(std::string dir) : dir_(std::move(dir)) {}

  /// Where the next calls share what they learn.
  void use_store(PchStore store) { store_ = std::move(store); }

  /// The option that this compile should have, or empty. Using a header adds its files to `files`.
  std::string option_for(Digest source, Snapshot& files);
  /// After a compile that succeeded without a header for this source. Returns whether it may get
  /// one.
  bool note_compile(Digest source, const Snapshot& files);

  // The rest are about the source that `option_for` last gave an option for.
  void note_created(const Snapshot& files);
  /// What NVRTC said about the source, which it doesn't say again when it uses the header.
  std::string& warnings() { return recent_.front().record.warnings; }
  /// Offers the header to other workers, or tells them not to try if there is none.
  void share() const;
  /// Compiles it in full from now on.
  void give_up();

 private:
  struct Source {
    Digest digest;
    PchRecord record{};
    os::Descriptor stored{};  ///< Keeps the store's file, whoever removes it.
  };
  std::string path_of(Digest source) const { return dir_ + '/' + source.str() + ".pch"; }
  Source& bring_to_front(Digest source);

  std::string dir_;
  PchStore store_{{}, nullptr};
  std::list<Source> recent_;  // The latest first.
};

}  // namespace kjit::frontends
