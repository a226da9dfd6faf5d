// A request for a template as History keeps it. Its texts stay in the local cache, by their hashes.
#pragma once

#include <kjit/binary.h>

#include <map>
#include <optional>
#include <string>

#include "cache/tier.h"

namespace kjit::producers {

/// The same for any target.
Digest history_id(const Request& request);
std::string describe_for_history(const Request& request);
/// Throws Malformed or InvalidArgument.
Target target_in(const std::string& description);

class RequestReader {
 public:
  explicit RequestReader(cache::Tier& texts) : texts_(texts) {}

  /// Throws Error if one of its texts is gone.
  Request read(const std::string& description);

 private:
  cache::Tier& texts_;
  std::map<std::string, Template> templates_;
};

}  // namespace kjit::producers
