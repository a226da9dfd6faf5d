// Finds the kernels that a job names in a binary, by way of the unit's kernel table.
#pragma once

#include "frontends/protocol.h"

namespace kjit::frontends {

/// These fill in the metadata for a reply's code.
void describe_hsaco(const Job& job, Reply& reply);
/// For a cubin or PTX from nvcc.
void describe_nvcc_output(const Job& job, Reply& reply);

}  // namespace kjit::frontends
