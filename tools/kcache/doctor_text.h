// The text form of `kcache doctor`'s report.
#pragma once

#include "output.h"

namespace kcache {

/// Prints what `doctor --json` would, for people.
void print_doctors_report(const Json& report, unsigned faults);

}  // namespace kcache
