#include <rapidcheck.h>

#include <filesystem>

#include "base/text.h"
#include "support/sandbox.h"

namespace test {
namespace {

namespace fs = std::filesystem;

using Histories = Sandbox;

/// The model: an entry for each (argument, header's text) that was compiled and not purged, and in
/// memory the first value that each argument got since the last restart or refresh.
TEST_F(Histories, OfEditsRequestsPurgesAndRestartsFollowTheModel) {
  write("k.cl", "#include <a.h>\nstruct S { char bytes[VALUE]; };\nkernel void k(struct S s) {}");
  const auto source =
      Template::from_file(path("k.cl"), "k", {.include_dirs = {path("first"), path("second")}});
  config.read_ahead = false;  // Its compiles come at no set time.
  EXPECT_TRUE(rc::check([&] {
    for (const char* folder : {"cache", "first"}) fs::remove_all(path(folder));
    write("second/a.h", "#define VALUE 1");
    unsigned base = 1, shadow = 0;
    std::set<std::pair<int, unsigned>> stored;
    std::map<int, unsigned> in_memory;
    std::optional<Engine> engine(std::in_place, config);

    for (int step = 0; step < 15; ++step) {
      const int action = *rc::gen::resize(100, rc::gen::inRange(0, 10));
      const auto number = *rc::gen::resize(100, rc::gen::inRange(1U, 4U));
      if (action == 0) {
        write("second/a.h", concat("#define VALUE ", base = number));
      } else if (action == 1) {
        shadow = number == 3 ? 0 : 10 + number;
        shadow != 0 ? void(write("first/a.h", concat("#define VALUE ", shadow)))
                    : void(fs::remove(path("first/a.h")));
      } else if (action == 2 && number == 1) {
        RC_ASSERT(Cache(config).purge({}).entries == std::exchange(stored, {}).size());
      } else if (action <= 4) {
        action == 3 ? void(engine.emplace(config)) : engine->refresh();
        in_memory.clear();
      } else {
        const int argument = static_cast<int>(number);
        const bool is_new = in_memory.try_emplace(argument, shadow != 0 ? shadow : base).second;
        const bool must_compile = is_new && stored.emplace(argument, in_memory[argument]).second;
        const Stats before = engine->stats();
        RC_ASSERT(engine->compile(source, Specialization().define("N", argument), spirv64())
                      .kernels()[0]
                      .parameters[0]
                      .size == in_memory[argument]);
        RC_ASSERT(engine->stats().compiles - before.compiles == (must_compile ? 1U : 0U));
        RC_ASSERT(engine->stats().disk_hits - before.disk_hits ==
                  (is_new && !must_compile ? 1U : 0U));
      }
    }
  }));
}

}  // namespace
}  // namespace test
