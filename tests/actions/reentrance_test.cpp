#include "support/sandbox.h"

// The host's check for an interrupt may compile, as a signal handler in Python does.
namespace test {
namespace {

class Reentrance : public Sandbox {
 protected:
  Reentrance() {
    config.max_compiles = 1;
    config.wait_timeout = 1h;
  }

  /// Runs `handler` once in the wait of a compile that never ends, and then stops that compile.
  static void interrupt(Engine& engine, const Template& endless, std::function<void()> handler) {
    static std::function<void()> pending;
    pending = std::move(handler);
    const Interruptible interruptible([] {
      if (!pending) return false;  // It is the handler's own wait.
      std::exchange(pending, nullptr)();
      return true;
    });
    EXPECT_THROW(engine.compile(endless, {}, spirv64()), Cancelled);
    EXPECT_FALSE(pending);
  }

  void compile_in_both_ways(Engine& engine) const {
    engine.compile(axpy, {float32, 1}, spirv64());
    engine.compile({{axpy, {float32, 2}, spirv64()}, {axpy, {float32, 3}, spirv64()}});
    EXPECT_EQ(engine.stats().compiles, 3);
    EXPECT_THAT(warnings(), IsEmpty());
  }
};

TEST_F(Reentrance, WhileWaitingForAnotherThreadsCompileOrForASlot) {
  for (const Template& wanted : {endless_template(), slow_template(99'999)}) {
    config.memory_only = true;
    Engine engine(config);
    const Batch other = engine.submit({{endless_template(), {}, spirv64()}});
    ASSERT_TRUE(eventually([&] { return engine.stats().workers_started == 1; }));
    interrupt(engine, wanted, [&] { compile_in_both_ways(engine); });
  }
}

TEST_F(Reentrance, WhileHoldingTheOnlySlot) {
  Engine engine(config);
  interrupt(engine, endless_template(), [&] { compile_in_both_ways(engine); });
}

TEST_F(Reentrance, ForTheKernelThatItsThreadIsCompiling) {
  Engine engine(config);
  const Template slow = slow_template(25);
  interrupt(engine, slow,
            [&] { EXPECT_EQ(engine.compile(slow, {}, spirv64()).origin(), Origin::compiled); });
}

}  // namespace
}  // namespace test
