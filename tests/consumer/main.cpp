#include <kjit/kjit.h>

#include <cstdio>

#include "kernels.h"

int main() try {
  kjit::Engine engine;
  const kjit::Device device = kjit::Device::open("cpu");
  const kjit::Template scale = kjit::embedded_template(kernels, "blas/scale.cu", "scale");
  const kjit::Buffer x = device.upload(std::vector<int>{1, 2});
  engine.kernel(scale, {kjit::int32}, device).launch({1, 2}, x);
  const std::vector<int> result = x.to_vector<int>();
  std::printf("%d %d, compiles: %d\n", result[0], result[1],
              static_cast<int>(engine.stats().compiles));
} catch (const kjit::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
