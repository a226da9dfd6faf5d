#include "support/new_process.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "os/environment.h"
#include "os/folders.h"

namespace test {

void in_new_process(const std::string& folder, const std::function<void()>& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    body();
    const auto& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    kjit::os::remove_tree(folder);
    kjit::os::remove_tree(kjit::os::variable("POCL_CACHE_DIR"));
    std::exit(result.Failed() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

}  // namespace test
