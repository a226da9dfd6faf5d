// What the remote tier had for one key, as a tier that can be checked like any other.
#pragma once

#include <algorithm>

#include "cache/tier.h"
#include "remote/local_write_back.h"

namespace kjit::remote {

class Download final : public cache::Tier {
 public:
  /// Blobs that were not downloaded, such as sources, are looked for in `local`.
  Download(EntrySet contents, LocalWriteBack& local)
      : contents_(std::move(contents)), local_(local) {}

  Origin origin() const override { return Origin::remote; }
  cache::Candidates find(const Key&) override {
    cache::Candidates found;
    for (const cache::Entry& entry : contents_.entries) found.entries.push_back({.entry = entry});
    return found;
  }
  Bytes blob(Digest digest) override {
    const auto found = contents_.blobs.find(digest);
    return found != contents_.blobs.end() ? found->second : local_.blob(digest);
  }
  std::vector<cache::Entry> similar(const Recipe&, std::string_view) override { return {}; }

  bool has_all(const std::vector<Digest>& blobs) const {
    return std::ranges::all_of(blobs, [&](Digest one) { return contents_.blobs.contains(one); });
  }

 private:
  EntrySet contents_;
  LocalWriteBack& local_;
};

}  // namespace kjit::remote
