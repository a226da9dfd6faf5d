#include "engine/together.h"

#include <list>

#include "engine/turns.h"
#include "frontends/jobs.h"

namespace kjit::engine {
namespace {

struct Missing {
  Missing(const Member& asked, ToolchainPtr toolchain)
      : member(asked), query(asked.request, std::move(toolchain)) {}

  const Member& member;
  Query query;
  Search search{query};
  std::unique_ptr<Claims::Claim> claim;
  Turn turn;
};

/// Delivers those that are cached, and removes them.
void deliver_cached(Pipeline& pipeline, std::list<Missing>& missing) {
  std::vector<Search*> searches;
  for (Missing& one : missing) searches.push_back(&one.search);
  pipeline.find(searches);
  missing.remove_if([](Missing& one) {
    if (one.search.hit) one.member.deliver(*one.search.hit, false);
    return one.search.hit.has_value();
  });
}

std::list<Missing> not_cached(Pipeline& pipeline, const std::vector<Member>& members) {
  std::list<Missing> missing;
  for (const Member& member : members) {
    missing.emplace_back(member, pipeline.compilers.likely(member.request.target));
  }
  deliver_cached(pipeline, missing);
  return missing;
}

std::vector<const Query*> queries_of(const std::list<Missing>& missing) {
  std::vector<const Query*> queries;
  for (const Missing& one : missing) queries.push_back(&one.query);
  return queries;
}

/// Leaves those that this thread may compile, and no other thread, process or machine.
void claim(Pipeline& pipeline, std::list<Missing>& missing) {
  missing.remove_if([&](Missing& one) {
    one.claim = pipeline.claims.try_acquire(one.query);
    return !one.claim;
  });
  std::vector<Turn> turns = take_turns(pipeline, queries_of(missing));
  auto turn = turns.begin();
  for (Missing& one : missing) one.turn = std::move(*turn++);
  missing.remove_if([](const Missing& one) { return one.turn.rival.has_value(); });
  deliver_cached(pipeline, missing);
}

}  // namespace

void deliver_cached(Pipeline& pipeline, const std::vector<Member>& members) {
  not_cached(pipeline, members);
}

bool build_together(Pipeline& pipeline, const std::vector<Member>& members, Caller caller) {
  const Request& first = members.front().request;
  std::list<Missing> missing = not_cached(pipeline, members);
  if (missing.size() < 2 || pipeline.config.compile == CompilePolicy::forbid) return true;

  // The slot comes first, so that no caller ever waits for a claim whose holder waits for a slot.
  frontends::check_request(first);
  const ToolchainPtr toolchain = pipeline.compilers.choose(first.target, caller);
  const Slots::Slot slot = pipeline.slots.acquire(caller);
  for (Missing& one : missing) one.query.toolchain = toolchain;
  claim(pipeline, missing);
  if (missing.size() < 2) return true;

  for (const Missing& one : missing) pipeline.admit(one.query);
  std::vector<Binary> binaries = pipeline.build(queries_of(missing), caller);
  if (binaries.empty()) return false;
  auto binary = binaries.begin();
  for (const Missing& one : missing) {
    pipeline.local.count(one.search.miss);
    one.member.deliver(std::move(*binary++), true);
  }
  return true;
}

}  // namespace kjit::engine
