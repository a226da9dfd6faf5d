// The error for a tuning task that is wrong.
#pragma once

#include <kjit/error.h>

namespace kjit::tuner {

/// A mistake in a task's callbacks. It ends the tuning, and is held against no variant.
class Misuse : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

}  // namespace kjit::tuner
