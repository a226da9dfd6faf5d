#include <iostream>
#include <thread>

#include "base/hash.h"
#include "os/environment.h"
#include "os/files.h"
#include "support/random_project.h"
#include "support/sandbox.h"
#include "support/verdict.h"

// Whatever has happened to a project, what the cache serves is what compiling now, alone, gives.
// scripts/differential runs this with one seed after another.
namespace test {
namespace {

unsigned setting(const char* variable, unsigned usual) {
  return to_number<unsigned>(os::variable(variable)).value_or(usual);
}

class Differential : public EachFrontend {
 protected:
  Differential() {
    config.max_compiles = 1;  // So that two requests make a batch.
    engine.emplace(config);
    fresh_config.cache_dir = path("fresh");
    fresh_config.recompile = true;
  }

  static std::string meaning_of(const std::function<Binary()>& request) {
    std::string assembled;
    const std::string verdict = verdict_of([&] {
      Binary binary = request();
      for (std::uint32_t i = 0; i < RandomProject::assembled_values; ++i) {
        const std::uint32_t value = RandomProject::first_assembled + i;
        if (contains(binary.code(), bytes_of(value))) assembled += concat("\nassembled ", i);
      }
      return binary;
    });
    return verdict + assembled;
  }

  std::string compiled_alone(const Request& request) {
    // A new worker has no precompiled header.
    if (!fresh || project.is_large()) fresh.emplace(fresh_config);
    fresh->refresh();
    return meaning_of(
        [&] { return fresh->compile(request.source, request.specialization, target); });
  }

  /// A program's run: a new engine asks for the same kernels as last time, one by one. So it reads
  /// ahead after a change, and its new worker takes a precompiled header from the cache's folder.
  void run_program() {
    history += "run the program\n";
    Engine program(config);
    const Template source = project.source();
    for (const Specialization& arguments :
         {Specialization{float32, 1}, {int32, 2}, {float32, 3}, project.arguments()}) {
      const Request request{source, arguments, target};
      history += concat("  ask for ", request.str(), '\n');
      const std::string served =
          meaning_of([&] { return program.compile(source, arguments, target); });
      ASSERT_EQ(served, compiled_alone(request)) << history;
      ++compared;
    }
    const Stats counted = program.stats();
    const std::uint64_t misses = counted.misses_new + counted.misses_header;
    stale += counted.misses_header;
    read_ahead += counted.compiles - std::min(counted.compiles, misses);
  }

  /// One request goes the ordinary way, and several as a batch.
  void serve(const std::vector<Request>& requests,
             const std::function<std::string(std::size_t)>& expected) {
    engine->refresh();
    const Batch batch = engine->submit(requests);
    batch.wait();
    for (std::size_t i = 0; i < requests.size(); ++i) {
      history += concat("  ask for ", requests[i].str(), '\n');
      ASSERT_EQ(meaning_of([&] { return batch.get(i); }), expected(i)) << history;
      ++compared;
    }
  }

  void ask(std::size_t count) {
    const Template source = project.source();
    std::vector<Request> requests;
    // The usual request is the likeliest to have an entry.
    if (count == 1) requests.push_back({source, {float32, 1}, target});
    while (requests.size() < count) requests.push_back({source, project.arguments(), target});
    serve(requests, [&](std::size_t i) { return compiled_alone(requests[i]); });
  }

  /// Builds a recipe from another cache, as `prewarm --from` does. Later requests may hit it.
  void replay() {
    const Cache donor(fresh_config);
    std::vector<EntrySummary> entries;
    donor.list({}, [&](const EntrySummary& entry) { entries.push_back(entry); });
    if (entries.empty()) return;
    // Keys hold the sandbox's path, so only the order of use is the same in every run.
    std::ranges::sort(entries, std::greater{}, &EntrySummary::last_used);
    Binary original =
        donor.details(entries[random() % std::min<std::size_t>(entries.size(), 4)]).binary;
    Cache(config).purge({.key_prefix = original.key().str()});
    history += "replay\n";
    serve({*original.recipe()}, [&](std::size_t) { return meaning_of([&] { return original; }); });
  }

  void step() {
    history += project.change() + '\n';
    if (random() % 30 == 0) {
      history += "wait until the files' stamps are trusted\n";
      std::this_thread::sleep_for(2100ms);
    }
    const auto kind = random() % 6;
    if (kind == 0) ask(2 + random() % 4);
    if (kind == 1) replay();
    if (kind == 2 || kind == 3) run_program();
    if (!HasFailure()) ask(1);
  }

  const unsigned seed = setting("DIFFERENTIAL_SEED", 1);
  std::mt19937 random{seed};
  RandomProject project{path("project"), target.backend(), random};
  Config fresh_config = config;
  std::optional<Engine> engine;
  std::optional<Engine> fresh;
  std::string history = concat("seed ", seed, '\n');
  unsigned compared = 0;
  std::uint64_t stale = 0;
  std::uint64_t read_ahead = 0;
};
ON_EACH_FRONTEND(Differential);

TEST_P(Differential, EveryAnswerIsThatOfAFreshCompile) {
  run_program();
  ask(1);
  for (unsigned left = setting("DIFFERENTIAL_STEPS", 12); left > 0 && !HasFailure(); --left) step();
  const Stats counted = engine->stats();
  std::cout << "seed " << seed << ", " << target.str() << ": " << compared << " answers compared, "
            << counted.disk_hits << " of them hits and " << counted.failures << " errors; "
            << read_ahead << " read ahead, and "
            << os::entries_starting(config.cache_dir + "/pch", "").size() << " files in pch/\n";
  EXPECT_THAT(warnings(), IsEmpty());
  if (os::variable("DIFFERENTIAL_SEED").empty()) {
    EXPECT_GT(counted.disk_hits, 0);
    EXPECT_GT(counted.misses_header + stale, 0);
  }
}

}  // namespace
}  // namespace test
