#include "engine/together.h"

#include <list>

#include "frontends/jobs.h"

namespace kjit::engine {
namespace {

struct Missing {
  const Member& member;
  Query query;
  Counter cause = nullptr;
  std::unique_ptr<Claims::Claim> claim;
};

bool deliver_if_cached(Pipeline& pipeline, Missing& missing) {
  auto hit = pipeline.find(missing.query, missing.cause);
  if (hit) missing.member.deliver(std::move(*hit), false);
  return hit.has_value();
}

}  // namespace

bool build_together(Pipeline& pipeline, const std::vector<Member>& members, Caller caller) {
  const Request& first = members.front().request;
  std::list<Missing> missing;
  for (const Member& member : members) {
    missing.push_back({member, Query(member.request, pipeline.compilers.likely(first.target))});
    if (deliver_if_cached(pipeline, missing.back())) missing.pop_back();
  }
  if (missing.size() < 2 || pipeline.config.compile == CompilePolicy::forbid) return true;

  // The slot comes first, so that no caller ever waits for a claim whose holder waits for a slot.
  frontends::check_request(first);
  const ToolchainPtr toolchain = pipeline.compilers.choose(first.target, caller);
  const Slots::Slot slot = pipeline.slots.acquire(caller);
  missing.remove_if([&](Missing& one) {
    one.query.toolchain = toolchain;
    one.claim = pipeline.claims.try_acquire(one.query);
    return !one.claim || deliver_if_cached(pipeline, one);
  });
  if (missing.size() < 2) return true;

  std::vector<const Query*> queries;
  for (const Missing& one : missing) queries.push_back(&one.query);
  for (const Missing& one : missing) pipeline.admit(one.query);
  std::vector<Binary> binaries = pipeline.build(queries, caller);
  if (binaries.empty()) return false;
  auto binary = binaries.begin();
  for (const Missing& one : missing) {
    pipeline.local.count(one.cause);
    one.member.deliver(std::move(*binary++), true);
  }
  return true;
}

}  // namespace kjit::engine
