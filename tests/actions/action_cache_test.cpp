#include "actions/action_cache.h"

#include <thread>

#include "actions/recipe_action.h"
#include "actions/submission.h"
#include "support/sandbox.h"

namespace kjit::producers {
std::string line_count(actions::ActionCache& cache, const std::string& text);
}

// The action cache by itself, under a producer that has no template and no compiler.
namespace test {
namespace {

using actions::MissReason;
using actions::Policy;

/// Splits a file in two.
class Split final : public actions::RecipeAction {
 public:
  Split(const Policy& of_kind, const std::string& dir, const std::string& file, const Tool& tool)
      : RecipeAction(of_kind, "the halves of " + file,
                     {{.kind = ActionKind::generation, .file = file, .entry = "split"}, "any"}, {},
                     {.source_dir = dir, .include_dirs = {dir + "/include"}}),
        file_(file),
        tool_(tool) {}

  const Tool* tool() override { return &tool_; }

  actions::Result produce(const actions::RequestContext&) override {
    const std::string text = os::read_user_file(roots().source_dir + '/' + file_, 1000);
    std::this_thread::sleep_for(50ms);  // So that other threads have to wait.
    return {.outputs = {{"head", make_bytes(text.substr(0, text.size() / 2))},
                        {"tail", make_bytes(text.substr(text.size() / 2))}},
            .log = "split " + file_,
            .dependencies = {{Root::source, file_, hash(text)}}};
  }

 private:
  const std::string file_;
  const Tool& tool_;
};

/// An action cache, as after a restart.
struct Process {
  explicit Process(Config settings) : config(std::move(settings)) {}

  const Config config;
  const Log log{config};
  os::Executor executor;
  cache::MemoryTier memory{100};
  cache::LocalCache local{config, log};
  actions::ActionCache cache{config, log, executor, memory, local};
};

class Actions : public Sandbox {
 protected:
  Actions() { write("words", "headtail"); }

  std::unique_ptr<Split> split(const std::string& file = "words") const {
    return std::make_unique<Split>(policy, path(""), file, tool);
  }
  ResultPtr get() const { return Process(config).cache.get(*split()); }
  std::optional<MissReason> miss() const {
    const auto action = split();
    return Process(config).cache.find(*action) ? std::nullopt : action->status.miss;
  }

  Policy policy;
  Tool tool{"splitter 1", hash("1")};
};

TEST_F(Actions, NamedOutputsAndTheLogAreStored) {
  EXPECT_EQ(get()->origin, Origin::compiled);
  const ResultPtr stored = get();
  EXPECT_EQ(stored->origin, Origin::disk);
  EXPECT_EQ(stored->output("head"), "head");
  EXPECT_EQ(stored->output("tail"), "tail");
  EXPECT_EQ(stored->log, "split words");
  EXPECT_THAT(error_of<Malformed>([&] { stored->output("body"); }), Has("no output named", "body"));

  const Outcome shown = kcache({"show", stored->key.str()});
  EXPECT_THAT(shown.out, Has("outputs", "splitter 1")) << shown.err;
  EXPECT_EQ(kcache({"verify"}).status, 0);
}

TEST_F(Actions, AMissHasItsReason) {
  EXPECT_EQ(miss(), MissReason::absent);
  get();
  EXPECT_EQ(miss(), std::nullopt);
  write("words", "leftside");
  EXPECT_EQ(miss(), MissReason::dependency_changed);
  EXPECT_EQ(get()->output("head"), "left");
  tool = {"splitter 2", hash("2")};
  EXPECT_EQ(miss(), MissReason::other_tool);
  config.recompile = true;
  EXPECT_EQ(miss(), MissReason::forced);
}

TEST_F(Actions, ThePolicySaysWhetherForbidAppliesAndAnotherToolMayServe) {
  config.compile = CompilePolicy::forbid;
  EXPECT_EQ(get()->origin, Origin::compiled);
  policy.can_be_forbidden = true;
  tool = {"splitter 2", hash("2")};
  EXPECT_THAT(error_of<CompileForbidden>([&] { get(); }),
              Has("the halves of words is not cached", "splitter 2", "splitter 1"));
  policy.other_tool_may_serve = true;
  EXPECT_EQ(get()->compiler, "splitter 1");
}

TEST_F(Actions, AForbiddenActionStaysForbidden) {
  config.compile = CompilePolicy::forbid;
  policy.can_be_forbidden = true;
  Process process(config);
  const auto action = split();
  EXPECT_THROW(process.cache.get(*action), CompileForbidden);
  EXPECT_THROW(process.cache.get(*action), CompileForbidden);
}

TEST_F(Actions, AnotherFoldersResultIsNotServedFromMemory) {
  write("other/words", "leftside");
  Process process(config);
  EXPECT_EQ(process.cache.get(*split())->output("head"), "head");
  Split other(policy, path("other"), "words", tool);
  EXPECT_EQ(process.cache.get(other)->output("head"), "left");
}

TEST_F(Actions, ThePolicyCanKeepSourceOffTheRemoteTier) {
  config.remote = {.url = "file://" + path("store"), .key = std::string(32, 'k')};
  for (const bool yields_source : {true, false}) {
    policy.yields_source = yields_source;
    config.remote.with_source = false;
    config.cache_dir = path(concat("first node ", yields_source));
    get();
    config.cache_dir = path(concat("second node ", yields_source));
    EXPECT_EQ(get()->origin, yields_source ? Origin::compiled : Origin::remote);
  }
}

TEST_F(Actions, TheManualsProducerCountsOnce) {
  for (const std::uint64_t hits : {0U, 1U}) {
    Process process(config);
    EXPECT_EQ(producers::line_count(process.cache, "one\ntwo\n"), "2");
    EXPECT_EQ(process.local.statistics.totals().disk_hits, hits);
  }
}

TEST_F(Actions, ThePolicySaysWhetherTheLatestWins) {
  get();
  ASSERT_EQ(kcache({"export", path("old.kjit")}).status, 0);
  config.recompile = true;
  get();
  config.recompile = false;
  config.bundles = {path("old.kjit")};
  EXPECT_EQ(get()->origin, Origin::bundle);
  policy.latest_wins = true;
  EXPECT_EQ(get()->origin, Origin::disk);
}

TEST_F(Actions, ASubmissionProducesEachOnceAndKeepsFailuresApart) {
  config.max_compiles = 4;
  Process process(config);
  std::vector<std::unique_ptr<actions::Action>> all;
  for (const char* file : {"words", "absent", "words", "words"}) all.push_back(split(file));
  const auto submission = process.cache.submit(std::move(all));
  for (const std::size_t index : {0U, 2U, 3U}) {
    EXPECT_EQ(submission->future(index).get()->output("tail"), "tail");
  }
  EXPECT_THAT(error_of<Error>([&] { submission->future(1).get(); }), Has("absent"));
  const Progress progress = submission->progress();
  EXPECT_THAT((std::array{progress.compiled, progress.cached, progress.failed}),
              ElementsAre(1, 2, 1));
}

TEST_F(Actions, OutputsThatALaterReleasePackedAreAMiss) {
  const Key key = get()->key;
  {
    Process process(config);
    cache::Candidate stored = process.local.entries.find(key).entries.at(0);
    Blobs blobs;
    stored.entry.code = add_blob(blobs, make_bytes('\2' + stored.code->substr(1)));
    process.local.entries.store({&stored.entry, 1}, blobs);
  }
  EXPECT_EQ(get()->origin, Origin::compiled);
}

}  // namespace
}  // namespace test
