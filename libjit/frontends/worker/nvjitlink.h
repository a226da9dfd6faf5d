#pragma once

#include "frontends/protocol.h"

namespace kjit::frontends {

/// Assembles a job's PTX source, or links its inputs.
Reply link_cubin(const Setup& setup, const Job& job);

}  // namespace kjit::frontends
