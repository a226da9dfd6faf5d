// The error for objects that a store refuses for their size.
#pragma once

#include <set>
#include <string>

#include "remote/stores/store.h"

namespace kjit::remote {

/// The store took all of a `put` but these objects, which are past its own limit on size.
class TooLarge : public Declined {
 public:
  TooLarge(const std::string& message, std::set<std::string> refused)
      : Declined(message), names(std::move(refused)) {}

  std::set<std::string> names;
};

}  // namespace kjit::remote
