#include <kjit/array.h>
#include <kjit/c.h>
#include <kjit/kjit.h>

static_assert(__cplusplus == 201703L);

// Templates are checked only when they are used.
void launch_in_cxx17(const kjit::Kernel& kernel, const kjit::Device& device) {
  struct Pair {
    int a, b;
  };
  const kjit::Buffer buffer = device.upload(std::vector<float>(4));
  kernel.launch({64, {16, 16}}, 2.0F, 3, true, buffer, nullptr, buffer.address(), Pair{},
                kjit::float32);
  buffer.to_vector<float>();
}
