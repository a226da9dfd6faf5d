// Times kjit's matmul beside cuBLAS on an NVIDIA GPU, untuned and tuned, and checks that they
// agree.
#include <cublas_v2.h>
#include <kjit/array.h>

#include <algorithm>
#include <cstdio>
#include <functional>

namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw kjit::Error(cublasGetStatusString(status));
}

/// The shortest of ten runs.
double seconds(const kjit::Stream& stream, const std::function<void()>& work) {
  double best = 1e9;
  for (int run = 0; run < 10; ++run) {
    const kjit::Event start = stream.record();
    work();
    best = std::min(best, stream.record().since(start).count());
  }
  return best;
}

bool compare(cublasHandle_t blas, const kjit::Device& device, kjit::DType dtype, cudaDataType type,
             int n) {
  // Small whole numbers, so that every order of summing gives the same result.
  const kjit::Array index = kjit::arange(0, n, 1, kjit::int32, device);
  const kjit::Array a = astype((reshape(index, {n, 1}) * 3 + index) % 7 - 3, dtype);
  const kjit::Array b = astype((reshape(index, {n, 1}) + index * 2) % 5 - 2, dtype);
  const kjit::Array theirs = kjit::empty({n, n}, dtype, device);
  const float one = 1;
  const float zero = 0;
  // cuBLAS sees the transposes, so the factors swap.
  const double baseline = seconds(device.default_stream(), [&] {
    check(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.buffer().address(), type, n,
                       a.buffer().address(), type, n, &zero, theirs.buffer().address(), type, n,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  });
  const auto speed = [&] {
    return baseline / seconds(device.default_stream(), [&] { matmul(a, b); });
  };
  const double untuned = speed();
  {
    const kjit::UseTuning tuning;
    matmul(a, b);
  }
  const bool agree = all(matmul(a, b) == theirs).item<bool>();
  std::printf("%-8s %5d: cuBLAS %6.1f TFLOP/s; kjit %.2f times that, tuned %.2f%s\n",
              name_of(dtype).data(), n, 2e-12 * n * n * n / baseline, untuned, speed(),
              agree ? "" : "  THE RESULTS DIFFER");
  return agree;
}

}  // namespace

int main() try {
  const kjit::Device device = kjit::Device::open("cuda0");
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  check(cublasSetMathMode(blas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  bool agree = true;
  for (const auto& [dtype, type] :
       {std::pair(kjit::float32, CUDA_R_32F), std::pair(kjit::float16, CUDA_R_16F),
        std::pair(kjit::bfloat16, CUDA_R_16BF)}) {
    for (const int n : {1024, 4096}) agree = compare(blas, device, dtype, type, n) && agree;
  }
  check(cublasDestroy(blas));
  return agree ? 0 : 1;
} catch (const kjit::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
