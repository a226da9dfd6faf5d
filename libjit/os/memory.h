// Advice to the system about memory.
#pragma once

#include <cstddef>

namespace kjit::os {

/// Asks for a large range to be backed by huge pages, which fault and miss far less often.
void prefer_huge_pages(void* address, std::size_t bytes) noexcept;

}  // namespace kjit::os
