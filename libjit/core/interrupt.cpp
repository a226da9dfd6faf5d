#include "core/interrupt.h"

#include <kjit/error.h>
#include <kjit/interrupt.h>

#include <utility>

namespace kjit {
namespace {

thread_local bool (*innermost)() = nullptr;

}  // namespace

Interruptible::Interruptible(bool (*should_stop)())
    : outer_(std::exchange(innermost, should_stop)) {}
Interruptible::~Interruptible() { innermost = outer_; }

bool is_interruptible() { return innermost != nullptr; }

void check_interrupt() {
  if (innermost != nullptr && innermost()) throw Cancelled("the wait was interrupted");
}

}  // namespace kjit
