#pragma once

#include "support/gpu_double.h"
#include "support/sandbox.h"

namespace test {

/// For what only a double can show. A test fails if the double saw its driver misused.
class OnDouble : public Sandbox {
 protected:
  explicit OnDouble(const std::string& backend) : fake(gpu_double(backend)) {}

  void SetUp() override {
    if (fake == nullptr) GTEST_SKIP() << "a real GPU's driver is loaded";
  }
  void TearDown() override {
    if (fake == nullptr) return;
    fake->fault = 0;
    EXPECT_THAT(std::exchange(fake->violations, {}), IsEmpty());
  }

  doubles::Control* const fake;
};

}  // namespace test
