// Macros that define CUDA's vector types, with CUDA's alignments.
#pragma once

#define __KJIT_VECTOR4(name, T)                                                 \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  __KJIT_INLINE constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

#define __KJIT_VECTORS(name, T)                                                       \
  struct name##1 { T x; };                                                            \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                  \
  struct name##3 { T x, y, z; };                                                      \
  __KJIT_INLINE constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  __KJIT_INLINE constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  __KJIT_INLINE constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  __KJIT_VECTOR4(name, T)
