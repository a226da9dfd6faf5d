// Finds the machine code and the kernels in a stored entry.
#pragma once

#include "cache/entry.h"
#include "insight/interface/insight.h"

namespace kjit::insight {

/// `stored` is the entry's blob. Empty if it has several outputs, and none is code.
std::string code_of(const cache::Entry& entry, const Bytes& stored);

/// The entry's own, though a batch's code has others too.
std::vector<Kernel> kernels_of(const cache::Entry& entry, std::string_view code);

}  // namespace kjit::insight
