// cuBLAS, cuDNN and NCCL on kjit's arrays and stream, between kjit's own operations. Nothing is
// copied, and nothing waits until the end. It needs an NVIDIA GPU.
#include <cublas_v2.h>
#include <cudnn.h>
#include <kjit/array.h>
#include <nccl.h>

#include <cmath>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <type_traits>

namespace {

constexpr int n = 64;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}
void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) throw std::runtime_error(cudnnGetErrorString(status));
}
void check(ncclResult_t status) {
  if (status != ncclSuccess) throw std::runtime_error(ncclGetErrorString(status));
}

template <class Object, class Status, class... More>
auto owned(Status (*create)(Object**, More...), Status (*destroy)(Object*),
           std::type_identity_t<More>... more) {
  Object* object = nullptr;
  check(create(&object, more...));
  return std::unique_ptr<Object, Status (*)(Object*)>(object, destroy);
}

float* data(const kjit::Array& array) { return static_cast<float*>(array.buffer().address()); }

/// The log of the softmax of each row of A times A.
std::vector<float> on_the_gpu() {
  // The libraries use the primary context of the runtime's device, 0, and so does kjit.
  const kjit::Device device = kjit::Device::open("cuda0");
  const kjit::Stream stream = device.create_stream();
  auto* const native = static_cast<cudaStream_t>(stream.native());
  const kjit::UseStream on_it(stream);
  const float one = 1;
  const float zero = 0;

  const kjit::Array index = kjit::arange(0, n, 1, kjit::float32, device);
  const kjit::Array a = (reshape(index, {n, 1}) + 2 * index) % 5 / 8;
  const kjit::Array square = kjit::empty({n, n}, kjit::float32, device);
  const kjit::Array softmax = kjit::empty({n, n}, kjit::float32, device);

  // cuBLAS sees the transposes, and the square of a transpose is the transpose of the square.
  const auto blas = owned(cublasCreate, cublasDestroy);
  check(cublasSetStream(blas.get(), native));
  check(cublasSgemm(blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, data(a), n, data(a), n,
                    &zero, data(square), n));

  const auto dnn = owned(cudnnCreate, cudnnDestroy);
  const auto shape = owned(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  check(cudnnSetStream(dnn.get(), native));
  check(cudnnSetTensor4dDescriptor(shape.get(), CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, n, n, 1, 1));
  check(cudnnSoftmaxForward(dnn.get(), CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE, &one,
                            shape.get(), data(square), &zero, shape.get(), data(softmax)));

  // A sum over one rank, in place.
  const int ordinal = 0;
  const auto ranks = owned(ncclCommInitAll, ncclCommDestroy, 1, &ordinal);
  check(
      ncclAllReduce(data(softmax), data(softmax), n * n, ncclFloat, ncclSum, ranks.get(), native));

  return kjit::log(softmax).to_vector<float>();
}

std::vector<double> on_the_host() {
  const auto a = [](int row, int column) { return (row + 2 * column) % 5 * 0.125; };
  std::vector<double> result;
  for (int row = 0; row < n; ++row) {
    std::vector<double> square(n);
    double sum = 0;
    for (int column = 0; double& element : square) {
      for (int k = 0; k < n; ++k) element += a(row, k) * a(k, column);
      sum += std::exp(element);
      ++column;
    }
    for (const double element : square) result.push_back(element - std::log(sum));
  }
  return result;
}

}  // namespace

int main() try {
  const std::vector<float> actual = on_the_gpu();
  const std::vector<double> expected = on_the_host();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::abs(actual[i] - expected[i]) < 1e-4) continue;
    std::fprintf(stderr, "element %zu is %g, not %g\n", i, actual[i], expected[i]);
    return 1;
  }
  std::puts("kjit, cuBLAS, cuDNN and NCCL agree with the host");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
