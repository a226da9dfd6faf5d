#include "base/hash.h"
#include "support/sandbox.h"

namespace test {
namespace {

using AmdConversion = EachFrontend;
INSTANTIATE_TEST_SUITE_P(, AmdConversion, testing::Values("gfx90a"), parameter_name);

// The compiler works the value out, and it shows as a literal in the code.
TEST_P(AmdConversion, OfAConstantThatIsOutOfRangeSaturates) {
  const Binary binary = compile({R"(
      __global__ void k(int* p) {
        float largest = __builtin_inff(), nan = __builtin_nanf("");
        *p = (int)largest ^ (int)nan ^ 0x6dcba987;
      })",
                                 "k"});
  EXPECT_THAT(std::string(binary.code()), Has(bytes_of(0x12345678)));
}

}  // namespace
}  // namespace test
