#include "engine/turns.h"

#include <algorithm>
#include <array>
#include <set>

#include "remote/remote_tier.h"

namespace kjit::engine {
namespace {

using namespace std::chrono_literals;

/// When this many holders have left nothing of use, the kernel is failing, or they have other
/// headers. Thousands of nodes must not find that out one after another.
constexpr std::size_t most_rivals = 4;

/// A short compile is noticed soon, and a long one is asked about once a second.
os::Clock::duration pause_after(os::Clock::duration waited) {
  return std::clamp<os::Clock::duration>(waited / 4, 20ms, 1s);
}

}  // namespace

std::vector<Turn> take_turns(Pipeline& pipeline, std::span<const Query* const> queries) {
  if (!pipeline.remote || pipeline.config.recompile) return std::vector<Turn>(queries.size());
  std::vector<remote::RemoteTier::Wish> wishes;
  for (const Query* query : queries) wishes.push_back({query->key, query->toolchain->identity});
  return pipeline.remote->take_turns(wishes);
}

Turn await_turn(Pipeline& pipeline, Search& search, Caller caller, Slots::Slot& slot) {
  const auto start = os::Clock::now();
  Wait wait(pipeline.log, pipeline.config.wait_timeout, caller,
            [&] { return "another machine to compile " + search.query.request.str(); });
  for (std::set<std::string> rivals; true;) {
    Turn turn = take_turns(pipeline, std::array{&search.query}).at(0);
    pipeline.find(std::array{&search});
    if (search.hit || !turn.rival) return turn;

    rivals.insert(*turn.rival);
    if (rivals.size() > most_rivals) return turn;
    if (!wait.goes_on()) {
      wait.report_giving_up();
      return turn;
    }
    slot.reset();
    std::this_thread::sleep_for(pause_after(os::Clock::now() - start));
  }
}

}  // namespace kjit::engine
