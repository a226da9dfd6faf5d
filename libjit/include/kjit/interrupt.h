#pragma once

#include <kjit/export.h>

namespace kjit {

/// While it lives, a call on this thread that waits for a compile, a stream or an event asks
/// `should_stop` several times a second. If it says so, the call throws Cancelled, and a compile is
/// stopped. This is how a host answers Ctrl-C. `should_stop` may itself use an engine.
/// If it is null, nothing is interrupted.
class KJIT_API Interruptible {
 public:
  explicit Interruptible(bool (*should_stop)());
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

 private:
  bool (*outer_)();
};

}  // namespace kjit
