#include "support/synthetic.h"

#include <random>

#include "base/hash.h"

namespace test {

using namespace kjit;

Synthetic::Synthetic(std::uint64_t number, std::size_t code_size) {
  std::mt19937_64 random(number);
  std::string code;
  while (code.size() < code_size) code += bytes_of(random());
  entry = {.key = {hash(bytes_of(number))},
           .target = "sm_90",
           .recipe = {.file = "made_up.cu",
                      .entry = "made_up",
                      .specialization = std::to_string(number)},
           .code = hash(code),
           .code_size = code.size(),
           .created = cache::now_in_microseconds()};
  blobs[entry.code] = std::make_shared<const std::string>(std::move(code));
}

}  // namespace test
