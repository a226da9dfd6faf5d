#include <kjit/error.h>
#include <kjit/interrupt.h>

#include <utility>

#include "engine/wait.h"

namespace kjit {
namespace {

thread_local bool (*innermost)() = nullptr;

}  // namespace

Interruptible::Interruptible(bool (*should_stop)())
    : outer_(std::exchange(innermost, should_stop)) {}
Interruptible::~Interruptible() { innermost = outer_; }

void engine::check_interrupt() {
  if (innermost != nullptr && innermost()) throw Cancelled("the compile was interrupted");
}

}  // namespace kjit
