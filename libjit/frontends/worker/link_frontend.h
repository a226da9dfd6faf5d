// Links a job's inputs into a cubin, or assembles a template that is PTX, and describes its
// kernels.
#pragma once

#include "frontends/protocol.h"

namespace kjit::frontends {

Reply link_cubin(const Setup& setup, const Job& job);

}  // namespace kjit::frontends
