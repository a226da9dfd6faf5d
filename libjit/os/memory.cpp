#include "os/memory.h"

#include <sys/mman.h>

#include <memory>

namespace kjit::os {

void prefer_huge_pages(void* address, std::size_t bytes) noexcept {
  constexpr std::size_t huge_page = 2 << 20;
  if (std::align(huge_page, huge_page, address, bytes) != nullptr) {
    ::madvise(address, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace kjit::os
