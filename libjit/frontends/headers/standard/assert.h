// Like C's, it takes effect again at each inclusion. NVRTC's own `assert` is built in.
#if defined(NDEBUG)
#undef assert
#define assert(...) ((void)0)
#elif defined(__KJIT_ASSERT)
#undef assert
#define assert(...) __KJIT_ASSERT(__VA_ARGS__)
#endif
