// A kernel that checks itself. `one` is 1, and keeps the compiler from working the answer out.
#define SELF_CHECK(name) __global__ void name(int* failed_line, int one)
#define CHECK(...) (!(__VA_ARGS__) ? (void)(*failed_line = __LINE__) : (void)0)
#define CHECK_NEAR(a, b) CHECK(fabs((double)(a) - (double)(b)) <= 1e-5 * fabs((double)(b)))
