#include "os/executor.h"

#include <latch>

#include "os/files.h"
#include "support/sandbox.h"

namespace test {
namespace {

std::size_t thread_count() { return os::entries_starting("/proc/self/task", "").size(); }

TEST(Executor, TasksThatWaitForEachOtherAllRun) {
  os::Executor executor;
  for (int round = 0; round < 20; ++round) {
    std::latch all_started(8);
    std::vector<os::Task> tasks(8);
    for (os::Task& task : tasks) task = executor.run([&] { all_started.arrive_and_wait(); });
    for (const os::Task& task : tasks) ASSERT_TRUE(task.wait_for(60s));
  }
}

TEST(Executor, AnErrorReachesWhoeverWaits) {
  os::Executor executor;
  EXPECT_THAT(error_of<Error>([&] { executor.run([] { throw Error("no luck"); }).get(); }),
              Has("no luck"));
}

TEST(Executor, IdleThreadsEnd) {
  os::Executor executor;
  std::size_t while_busy = 0;
  executor.run([&] { while_busy = thread_count(); }).get();
  EXPECT_TRUE(eventually([&] { return thread_count() < while_busy; }));
}

TEST(Executor, AForkedChildWaitsForNoTaskOfItsParentAndRunsItsOwn) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer aborts when a child's thread takes the id of its parent's";
#endif
  auto executor = std::make_unique<os::Executor>();
  std::latch may_end(1);
  os::Task running = executor->run([&] { may_end.wait(); });
  executor->run([] {}).get();  // Its thread is idle at the fork.
  in_child([&] {
    bool has_run = false;
    executor->run([&] { has_run = true; }).get();
    EXPECT_TRUE(has_run);
    running = {};
    executor.reset();
  });
  may_end.count_down();
}

}  // namespace
}  // namespace test
