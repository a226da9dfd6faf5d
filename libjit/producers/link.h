// The producer of cubins from PTX, relocatable code and LTO IR.
#pragma once

#include <kjit/binary.h>

#include <vector>

#include "producers/compilers.h"

namespace kjit::producers {

/// Throws as a compile does.
Binary link(actions::ActionCache& cache, Compilers& compilers, const std::vector<Binary>& inputs,
            const Target& target);

}  // namespace kjit::producers
