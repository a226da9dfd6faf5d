// The variables that put a program under kjit.
#pragma once

#include <string>

namespace kjit::run {

/// This process's `LD_AUDIT`, without any kjit's interposer.
std::string other_auditors();

}  // namespace kjit::run
