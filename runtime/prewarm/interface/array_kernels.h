// The arrays' kernels for a device that is not here. It is for `kcache`, and is not public.
#pragma once

#include <kjit/binary.h>

#include <string>
#include <vector>

namespace kjit::runtime {

/// The kernels that the operations behind a recorded request may need on another target: those of
/// that target's schedule, in each class that the recorded one may fall into there. For a request
/// that is not the arrays', it gives that request. Throws InvalidArgument with the reason if it
/// can't tell.
std::vector<Request> retarget(const Request& recorded, const Target& target);

bool is_array_kernel(const Request& request);
/// Equal for two of the arrays' requests only if they are the same.
std::string identity_of(const Request& request);

/// What `kernels_for` takes.
std::vector<std::string> listed_operations();

/// The kernels of one operation on arrays of one dtype, with up to 4 axes and under 2^30 elements.
/// Throws InvalidArgument if it isn't defined for that dtype.
std::vector<Request> kernels_for(const std::string& operation, DType dtype, const Target& target);

}  // namespace kjit::runtime
