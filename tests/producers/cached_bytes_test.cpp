#include <kjit/c.h>

#include <latch>
#include <thread>

#include "base/text.h"
#include "support/sandbox.h"

namespace test {
namespace {

using namespace std::string_literals;
using Outputs = std::map<std::string, std::string>;

class CachedBytes : public Sandbox {
 protected:
  static std::string never() { throw std::logic_error("it was built"); }
};

TEST_F(CachedBytes, AreBuiltOnceAndServedFromEachTier) {
  const std::string key = "a\0key"s;
  const std::string value = "\0\xff bytes"s;
  {
    Engine engine(config);
    EXPECT_EQ(engine.cached("plans", key, [&] { return std::string(value); }), value);
    EXPECT_EQ(engine.cached("plans", key, never), value);
    EXPECT_EQ(engine.cached("plans", "a", [] { return ""s; }), "");
    EXPECT_EQ(engine.cached("others", key, [] { return "other"s; }), "other");
    EXPECT_EQ(engine.stats().memory_hits, 1);
  }
  EXPECT_EQ(Engine(config).cached("plans", key, never), value);

  Cache(config).export_bundle(path("b.kjit"), {.with_source = false});
  EXPECT_EQ(Cache(config).purge({.entry = "plans"}).entries, 2);
  config.compile = CompilePolicy::forbid;
  EXPECT_THAT(error_of<CompileForbidden>([&] { Engine(config).cached("plans", "a", never); }),
              Has("'a' of 'plans'", "forbids building"));
  config.bundles = {path("b.kjit")};
  EXPECT_EQ(Engine(config).cached("plans", key, never), value);
}

TEST_F(CachedBytes, MayHaveNames) {
  const Outputs outputs{{"code", "1"}, {"log", ""}};
  const auto build = [&] { return Outputs(outputs); };
  EXPECT_EQ(Engine(config).cached("plans", "k", build), outputs);
  EXPECT_EQ(Engine(config).cached("plans", "k", [] { return Outputs(); }), outputs);
  EXPECT_THAT(error_of<InvalidArgument>([&] { Engine(config).cached("plans", "k", never); }),
              Has("has named outputs"));
}

TEST_F(CachedBytes, AnExceptionReachesOnlyItsCallerAndOneWaiterBuilds) {
  Engine engine(config);
  std::latch is_building(1);
  std::atomic<int> builds = 0;
  std::vector<std::jthread> waiters(4);
  for (std::jthread& waiter : waiters) {
    waiter = std::jthread([&] {
      is_building.wait();
      EXPECT_EQ(engine.cached("plans", "k", [&] { return concat("build ", ++builds); }), "build 1");
    });
  }
  const auto fail = [&] {
    is_building.count_down();
    std::this_thread::sleep_for(100ms);
    return never();
  };
  EXPECT_EQ(error_of<std::logic_error>([&] { engine.cached("plans", "k", fail); }), "it was built");
}

TEST_F(CachedBytes, MayAskForOthersButNotForThemselves) {
  Engine engine(config);
  const auto asking_for = [&](const char* key) {
    return [&, key] { return engine.cached("plans", key, [] { return "inner"s; }); };
  };
  EXPECT_EQ(engine.cached("plans", "outer", asking_for("another")), "inner");
  EXPECT_THAT(error_of<InvalidArgument>([&] { engine.cached("plans", "k", asking_for("k")); }),
              Has("asks for itself"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { engine.cached("", "k", never); }), Has("namespace"));
}

TEST_F(CachedBytes, FromC) {
  const kjit_engine_options options{.size = sizeof options, .cache_dir = config.cache_dir.c_str()};
  kjit_engine* engine = nullptr;
  ASSERT_EQ(kjit_engine_create(&options, &engine), KJIT_OK);
  const auto build = [](void*, kjit_outputs* made) {
    return kjit_outputs_add(made, "plan", "12", 2);
  };
  const auto fail = [](void*, kjit_outputs*) -> kjit_status { return KJIT_CANCELLED; };
  kjit_outputs* outputs = nullptr;
  EXPECT_EQ(kjit_cached(engine, "plans", "k", 1, fail, nullptr, &outputs), KJIT_CANCELLED);
  EXPECT_EQ(kjit_cached(engine, "plans", nullptr, 1, build, nullptr, &outputs),
            KJIT_INVALID_ARGUMENT);
  ASSERT_EQ(kjit_cached(engine, "plans", "k", 1, build, nullptr, &outputs), KJIT_OK);
  kjit_engine_destroy(engine);

  const void* bytes = nullptr;
  std::size_t size = 0;
  EXPECT_STREQ(kjit_outputs_name(outputs, 0), "plan");
  EXPECT_EQ(kjit_outputs_name(outputs, 1), nullptr);
  EXPECT_EQ(kjit_outputs_get(outputs, nullptr, &bytes, &size), KJIT_INVALID_ARGUMENT);
  EXPECT_EQ(kjit_outputs_get(outputs, "plan", &bytes, &size), KJIT_OK);
  EXPECT_EQ(std::string_view(static_cast<const char*>(bytes), size), "12");
  kjit_outputs_destroy(outputs);
  EXPECT_EQ(Engine(config).cached("plans", "k", [] { return Outputs(); }).at("plan"), "12");
}

}  // namespace
}  // namespace test
