// The vocabulary of libgpuarray's kernels, for CUDA C++ and for OpenCL C.
#ifndef CLUDA_H
#define CLUDA_H

#define ga_bool unsigned char
#define ga_byte signed char
#define ga_ubyte unsigned char
#define ga_short short
#define ga_ushort unsigned short
#define ga_int int
#define ga_uint unsigned int
#define ga_float float
#define ga_double double
#define ga_size unsigned long
#define ga_ssize long

typedef struct ga_half {
  ga_ushort data;
} ga_half;

#ifdef __OPENCL_C_VERSION__
#include "opencl_c.h"
#else
#include "cuda_cpp.h"
#endif

#define LID_0 __KJIT_THREAD(0, x)
#define LID_1 __KJIT_THREAD(1, y)
#define LID_2 __KJIT_THREAD(2, z)
#define LDIM_0 __KJIT_THREADS(0, x)
#define LDIM_1 __KJIT_THREADS(1, y)
#define LDIM_2 __KJIT_THREADS(2, z)
#define GID_0 __KJIT_BLOCK(0, x)
#define GID_1 __KJIT_BLOCK(1, y)
#define GID_2 __KJIT_BLOCK(2, z)
#define GDIM_0 __KJIT_BLOCKS(0, x)
#define GDIM_1 __KJIT_BLOCKS(1, y)
#define GDIM_2 __KJIT_BLOCKS(2, z)

// An atomic's name ends in a letter for its type, then g for global memory or l for local. All are
// compare-and-swap loops on the word that holds the value. A half takes part of a word.
// clang-format off
#define __KJIT_GA_ATOMIC(name, space, T, Word, swap, result) \
  static inline WITHIN_KERNEL T name(volatile space T* address, T b) { \
    const int shift = (int)((size_t)address % sizeof(Word)); \
    volatile space Word* word = (volatile space Word*)((volatile space char*)address - shift); \
    union { Word whole; T parts[sizeof(Word) / sizeof(T)]; } next; \
    for (Word seen = *word;;) { \
      const Word expected = next.whole = seen; \
      const T a = next.parts[shift / sizeof(T)]; \
      next.parts[shift / sizeof(T)] = result; \
      seen = swap(word, expected, next.whole); \
      if (seen == expected) return a; \
    } \
  }
#define __KJIT_GA_ATOMICS(letter, T, Word, swap, sum) \
  __KJIT_GA_ATOMIC(atom_add_##letter##g, GLOBAL_MEM, T, Word, swap, sum) \
  __KJIT_GA_ATOMIC(atom_add_##letter##l, LOCAL_MEM_ARG, T, Word, swap, sum) \
  __KJIT_GA_ATOMIC(atom_xchg_##letter##g, GLOBAL_MEM, T, Word, swap, b) \
  __KJIT_GA_ATOMIC(atom_xchg_##letter##l, LOCAL_MEM_ARG, T, Word, swap, b)
__KJIT_GA_ATOMICS(i, ga_int, ga_uint, __KJIT_SWAP32, a + b)
__KJIT_GA_ATOMICS(I, ga_uint, ga_uint, __KJIT_SWAP32, a + b)
__KJIT_GA_ATOMICS(l, ga_long, ga_ulong, __KJIT_SWAP64, a + b)
__KJIT_GA_ATOMICS(L, ga_ulong, ga_ulong, __KJIT_SWAP64, a + b)
__KJIT_GA_ATOMICS(f, ga_float, ga_uint, __KJIT_SWAP32, a + b)
__KJIT_GA_ATOMICS(d, ga_double, ga_ulong, __KJIT_SWAP64, a + b)
__KJIT_GA_ATOMICS(e, ga_half, ga_uint, __KJIT_SWAP32, ga_float2half(ga_half2float(a) + ga_half2float(b)))
// clang-format on

#endif
