// The producer of SPIR from SPIR-V, for OpenCL drivers that take only the former.
#pragma once

#include <kjit/binary.h>

#include <string>

#include "actions/action.h"
#include "producers/compilers.h"

namespace kjit::producers {

/// The inputs of an action of this kind that starts from a binary's SPIR-V.
actions::Inputs spirv_inputs(ActionKind kind, const Binary& spirv);
/// How messages name such an action.
std::string name_of_spirv_action(const Binary& spirv);

/// Returns LLVM bitcode, which serves every device. Throws as a compile does.
std::string convert_to_spir(actions::ActionCache& cache, Compilers& compilers, const Binary& spirv,
                            const actions::RequestContext& context);

}  // namespace kjit::producers
