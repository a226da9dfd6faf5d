#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

// NVRTC loads a precompiled header by mapping it over its heap in thousands of small pieces, and
// then writes to most. Reading each piece into place gives the same memory without the system's
// work of splitting the mapping and copying on write. It also keeps a full temporary folder from
// raising SIGBUS. Sanitizers need `mmap` for themselves.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
namespace kjit::frontends {

[[gnu::visibility("default")]] void* interposed_mmap(void*, size_t, int, int, int,
                                                     off_t) __asm__("mmap");

void* interposed_mmap(void* place, size_t size, int protection, int flags, int file, off_t offset) {
  static auto* const real =
      reinterpret_cast<decltype(&interposed_mmap)>(::dlsym(RTLD_NEXT, "mmap"));
  const bool is_writable = protection == (PROT_READ | PROT_WRITE);
  if (is_writable && flags == (MAP_PRIVATE | MAP_FIXED) &&
      ::pread(file, place, size, offset) == static_cast<ssize_t>(size)) {
    return place;
  }
  void* const mapped = real(place, size, protection, flags, file, offset);
  if (is_writable && flags == (MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS)) {
    ::madvise(mapped, size, MADV_HUGEPAGE);
  }
  return mapped;
}

}  // namespace kjit::frontends
#endif
