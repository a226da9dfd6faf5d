// Makes the compiler describe a kernel's parameters, as numbers in a mangled name:
//   bits 0-3 Parameter::Kind, 4 const, 8-15 DType, 16-31 alignment (a pointer's target's), 32-
//   size.
// It follows the user's source, so every name here is a reserved one.
namespace __kjit {

using __code = unsigned long long;

template <class _T, bool = __is_enum(_T)>
struct __dtype {
  static constexpr __code __value = 0;
};
template <class _T>
struct __dtype<_T, true> : __dtype<__underlying_type(_T)> {};

#define __KJIT_DTYPE(number, ...)             \
  template <>                                 \
  struct __dtype<__VA_ARGS__, false> {        \
    static constexpr __code __value = number; \
  };
__KJIT_DTYPE(1, bool)
__KJIT_DTYPE(2, signed char)
__KJIT_DTYPE(3, short)
__KJIT_DTYPE(4, int)
__KJIT_DTYPE(5, long)
__KJIT_DTYPE(5, long long)
__KJIT_DTYPE(6, unsigned char)
__KJIT_DTYPE(7, unsigned short)
__KJIT_DTYPE(8, unsigned)
__KJIT_DTYPE(9, unsigned long)
__KJIT_DTYPE(9, unsigned long long)
#if defined(__CUDA_FP16_TYPES_EXIST__) || defined(HIP_INCLUDE_HIP_HIP_FP16_H) || \
    (defined(KJIT_BACKEND_HIP) && !defined(__KJIT_COMMAND))
__KJIT_DTYPE(10, __half)
#endif
#ifdef __CUDA_BF16_TYPES_EXIST__
__KJIT_DTYPE(11, __nv_bfloat16)
#endif
__KJIT_DTYPE(12, float)
__KJIT_DTYPE(13, double)
#if defined(__KJIT_COMPLEX) || defined(_GLIBCXX_COMPLEX)
__KJIT_DTYPE(14, std::complex<float>)
__KJIT_DTYPE(15, std::complex<double>)
#endif
#ifdef __CUDA_FP8_TYPES_EXIST__
__KJIT_DTYPE(16, __nv_fp8_e4m3)
__KJIT_DTYPE(17, __nv_fp8_e5m2)
#endif

template <class _T, class = decltype(sizeof 0)>
struct __target {  // Void, or an incomplete type.
  static constexpr __code __value = 1 << 16;
};
template <class _T>
struct __target<_T, decltype(sizeof(_T))> {
  static constexpr __code __value = __dtype<_T>::__value << 8 | alignof(_T) << 16;
};
template <class _T>
struct __pointee : __target<_T> {};
template <class _T>
struct __pointee<const _T> {
  static constexpr __code __value = __pointee<_T>::__value | 0x10;
};
template <class _T>
struct __pointee<volatile _T> : __pointee<_T> {};
template <class _T>
struct __pointee<const volatile _T> : __pointee<const _T> {};

template <class _T>
struct __parameter {
  static constexpr __code __value =
      (__dtype<_T>::__value == 0 ? 2 : 0) | __target<_T>::__value | sizeof(_T) << 32;
};
template <>
struct __parameter<char> : __parameter<signed char> {};
template <class _T>
struct __parameter<_T*> {
  static constexpr __code __value = 1 | __pointee<_T>::__value | sizeof(void*) << 32;
};
template <class _T>
struct __parameter<_T* __restrict__> : __parameter<_T*> {};
template <class _T>
struct __parameter<_T&> : __parameter<_T*> {};

template <__code...>
struct __list {};
template <class... _Parameters>
__host__ __device__ __list<__parameter<_Parameters>::__value...> __describe(
    void (*)(_Parameters...));

#ifdef KJIT_BACKEND_OPENCL
// Here a kernel's type has a calling convention of its own, and only the attribute can spell it.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-attributes"
template <class... _Parameters>
__list<__parameter<_Parameters>::__value...> __describe(__global__ void (*)(_Parameters...));
#pragma clang diagnostic pop
template <class... _Parameters>
__global__ void __model(_Parameters...);
template <class _Function>
struct __as_kernel;
template <class... _Parameters>
struct __as_kernel<void(_Parameters...)> {
  using __type = decltype(&__model<_Parameters...>);
};
#else
template <class _Function>
struct __as_kernel {
  using __type = _Function*;
};
#endif

#ifdef __CUDACC_RTC__
template <class>
__device__ char __signature;
#elif defined(__KJIT_COMMAND) && defined(KJIT_BACKEND_CUDA)
// Device code can't hold a kernel's address, but host code that takes it has the kernel emitted.
template <int, class>
__device__ char __table;
template <int, class _Pointer, _Pointer>
__device__ char __names;
template <class _Function>
_Function* __decayed(_Function*);
#define __KJIT_TABLE_ENTRY(index, ...)                                                        \
  using __kjit_pointer##index = decltype(__kjit::__decayed(__VA_ARGS__));                     \
  __kjit_pointer##index __kjit_kernel##index() { return __VA_ARGS__; }                        \
  template __device__ char __kjit::__table<index, decltype(__kjit::__describe(__VA_ARGS__))>; \
  template __device__ char __kjit::__names<index, __kjit_pointer##index, __VA_ARGS__>;
#else
template <int, class>
__device__ const void* __table;
// Newer versions of clang won't choose among overloaded kernels inside a variable's initializer.
template <class _Function>
_Function* __decayed(_Function*);
template <class _Pointer, _Pointer _Kernel>
struct __held {
  static constexpr _Pointer __get() { return _Kernel; }
};
#define __KJIT_TABLE_ENTRY(index, ...)                                                      \
  using __kjit_list##index = decltype(__kjit::__describe(__VA_ARGS__));                     \
  using __kjit_kernel##index =                                                              \
      __kjit::__held<decltype(__kjit::__decayed(__VA_ARGS__)), __VA_ARGS__>;                \
  template <>                                                                               \
  __attribute__((used)) __device__ const void* __kjit::__table<index, __kjit_list##index> = \
      (const void*)__kjit_kernel##index::__get();
#endif

}  // namespace __kjit
