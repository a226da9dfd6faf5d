// What programs asked for one by one, and in what order, the last time that they ran.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "cache/metadata_store.h"
#include "os/fork.h"
#include "os/threads.h"

namespace kjit::actions {

/// An engine's requests are one sequence in the local cache's metadata, and each of them points to
/// it. It is written only if it differs from last time. Safe to share between threads.
class History {
 public:
  explicit History(cache::MetadataStore& metadata);
  ~History();

  /// `id` stays the same through a change of headers, compiler or target, and `version` doesn't.
  /// `describe` gives what its producer needs to ask for it again. It may be called on any thread.
  void note(Digest id, Digest version, std::function<std::string()> describe);

  struct Sequence {
    Digest name;
    std::string own;                  ///< The request's description, as it was last time.
    std::vector<std::string> others;  ///< Those after it, then those before it.
  };
  /// The sequence that this request was last in.
  std::optional<Sequence> recall(Digest id);

 private:
  struct Use {
    Digest id;
    Digest version;
    std::function<std::string()> describe;
  };
  void save();

  cache::MetadataStore& metadata_;
  std::mutex mutex_;
  std::vector<Use> uses_;
  std::unordered_set<Digest, DigestHash> versions_;
  std::size_t saved_ = 0;
  os::Ticker saver_;
  os::ExitHook at_exit_;
};

}  // namespace kjit::actions
