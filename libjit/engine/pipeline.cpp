#include "engine/pipeline.h"

#include "cache/location.h"
#include "engine/products.h"
#include "engine/turns.h"
#include "frontends/own_names.h"
#include "remote/remote_tier.h"

namespace kjit::engine {
namespace {

/// Variables would be shared between requests, and a helper that several kernels call may no longer
/// be inlined.
bool keeps_meaning_and_speed(const frontends::Reply& batch) {
  return !batch.separate.empty() || (!batch.interface.has_state && !batch.has_calls);
}

}  // namespace

Pipeline::Pipeline(Config settings)
    : config(std::move(settings)),
      log(config),
      memory(config.max_memory_entries),
      local(config, log),
      remote(remote::RemoteTier::open(config, log, local)),
      leases(config, local),
      compilers(config, log, local, leases),
      lookup(config, log, local, remote.get()),
      claims(config, log, leases),
      slots(config, log, leases),
      churn_(log) {}

Pipeline::~Pipeline() { stats(); }

Binary Pipeline::obtain(const Request& request, Caller caller) {
  Query query(request, compilers.likely(request.target));
  Counter miss = nullptr;
  if (auto hit = find(query, miss)) return std::move(*hit);

  frontends::check_request(request);
  if (config.compile != CompilePolicy::forbid)
    query.toolchain = compilers.choose(request.target, caller);
  return claim_and_build(query, miss, caller);
}

Binary Pipeline::obtain(const Query& query, Counter miss) {
  // Each look may be a round trip, and there is one more before a compile.
  if (auto hit = miss == nullptr ? find(query, miss) : std::nullopt) return std::move(*hit);
  frontends::check_request(query.request);
  return claim_and_build(query, miss, {});
}

void Pipeline::admit(const Query& query) {
  if (config.compile == CompilePolicy::allow && !log.enabled(LogLevel::info)) return;
  const std::string why =
      concat(query.request.str(), " is not cached: ", join(lookup.reasons(query), "; and "));
  switch (config.compile) {
    case CompilePolicy::forbid: throw CompileForbidden(why + ". KJIT_COMPILE forbids compiling it");
    case CompilePolicy::warn: return log.warn(why);
    case CompilePolicy::allow: return log.info(why);
  }
}

Binary Pipeline::claim_and_build(const Query& query, Counter miss, Caller caller) {
  // A device build is how an OpenCL driver loads a binary, so no policy applies to it.
  const bool is_compile = !is_device_build(query.source().stage);
  std::unique_ptr<Claims::Claim> claim;
  Slots::Slot slot;
  Turn turn;
  if (!is_compile || config.compile != CompilePolicy::forbid) {
    // A batch takes its slot first, or a caller who wants this kernel would wait at its priority.
    if (caller.is_background()) {
      slot = slots.acquire(caller);
      if (claim = claims.try_acquire(query); !claim) slot.reset();
    }
    if (!claim) claim = claims.acquire(query, caller);
    Search search{query, miss};
    turn = await_turn(*this, search, caller, slot);
    if (search.hit) return std::move(*search.hit);
    miss = search.miss;
  }
  if (is_compile) {
    local.count(miss);
    admit(query);
    if (!caller.is_background()) churn_.note_compile(query.request);
  }

  if (caller.compiled != nullptr) *caller.compiled = true;
  if (!slot) slot = slots.acquire(caller);
  const auto share = [&](const auto& error) {
    local.count(&Stats::failures);
    claim->fail(Failure::of(query.identity(), error));
  };
  try {
    return build(std::array{&query}, caller).at(0);
  } catch (const CompileError& error) {
    share(error);
    throw;
  } catch (const CompilerFailure& error) {
    share(error);
    throw;
  }
}

frontends::Reply Pipeline::run(const Query& query, frontends::Job& job, Caller caller) {
  const std::string name = query.request.str();
  const auto run_on = [&](const frontends::Toolchain& toolchain) {
    return compilers.run(toolchain, job, caller, concat(toolchain.name, " to build ", name));
  };
  try {
    if (job.task == frontends::Task::build_spir) {
      job.task = frontends::Task::to_spir;
      frontends::Reply spir = run_on(*compilers.choose(Target::parse("spirv64")));
      if (spir.verdict != frontends::Verdict::built) return spir;
      job.source = std::move(spir.code);
      job.task = frontends::Task::build_spir;
    }
    return run_on(*query.toolchain);
  } catch (const CompilerFailure& error) {
    throw CompilerFailure(error.cause(), concat("can't compile ", name, ": ", error.what()));
  }
}

std::vector<Binary> Pipeline::build(std::span<const Query* const> queries, Caller caller) {
  std::vector<const Request*> requests;
  for (const Query* query : queries) requests.push_back(&query->request);
  const Query& first = *queries.front();
  const auto job_with = [&](const frontends::OwnNames& own_names) {
    frontends::Job made = frontends::make_job(requests, own_names);
    made.sources_dir = sources_dir(first);
    return made;
  };

  const std::uint64_t epoch = memory.epoch();
  const auto start = os::Clock::now();
  frontends::Job job = job_with({});
  frontends::Reply reply = run(first, job, caller);
  if (reply.log_varies) return {};
  if (std::ranges::any_of(
          requests, [&](const Request* request) { return may_have_own_names(*request, reply); })) {
    if (job.is_batch) return {};
    const auto probe = [&](frontends::Job& asking) { return run(first, asking, caller); };
    if (const auto names = find_own_names(first.request, job, reply, probe); !names.empty()) {
      job = job_with(names);
      reply = run(first, job, caller);
    }
  }
  if (reply.verdict != frontends::Verdict::built)
    throw explain_rejection(first.request, job, reply);
  const auto time = std::chrono::duration_cast<std::chrono::microseconds>(os::Clock::now() - start);
  local.count(&Stats::compile_microseconds, static_cast<std::uint64_t>(time.count()));
  if (job.is_batch && !keeps_meaning_and_speed(reply)) return {};
  local.count(is_device_build(first.source().stage) ? &Stats::device_builds : &Stats::compiles,
              queries.size());
  log.info("compiled ", first.request.str(),
           job.is_batch ? concat(" and ", queries.size() - 1, " more") : "", " in ",
           time.count() / 1000, " ms");

  Products products = products_of(queries, job, std::move(reply), time);
  store(products.entries, products.blobs);
  std::vector<Binary> binaries;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    Bytes code = products.blobs.at(products.entries[i].code);
    binaries.push_back(deliver(*queries[i], std::move(products.entries[i]), std::move(code),
                               Origin::compiled, epoch,
                               [&](Digest digest) { return products.blobs.at(digest); }));
  }
  return binaries;
}

void Pipeline::store(std::span<const cache::Entry> entries, const cache::Blobs& blobs) {
  if (remote) remote->upload(entries, blobs);
  local.store(entries, blobs);
}

Bytes Pipeline::blob(Digest digest) {
  return remote ? remote->filler.blob(digest) : local.blob(digest);
}

/// Empty unless the request is for debugging.
std::string Pipeline::sources_dir(const Query& query) {
  if (!query.source().options.debug) return "";
  return local.subfolder(cache::sources_folder(query.key));
}

Binary Pipeline::deliver(const Query& query, cache::Entry entry, Bytes code, Origin origin,
                         std::uint64_t epoch, const cache::ReadBlob& read_blob) {
  try {
    if (const std::string dir = sources_dir(query); !dir.empty()) {
      write_sources(dir, entry, read_blob);
      local.note_sources(query.key);
    }
  } catch (const os::SystemError& error) {
    log.warn("debuggers won't find the source: ", error.what());
  }
  const Request& request = query.request;
  Binary binary = cache::to_binary(
      std::move(entry), std::move(code), origin, request.target,
      query.source().stage == Stage::compile ? std::optional(request) : std::nullopt);
  memory.insert(memory_key(query), Access::data(binary), epoch);
  return binary;
}

Explanation Pipeline::explain(const Request& request, bool with_reasons) {
  frontends::check_request(request);
  Query query(request, compilers.likely(request.target));
  const auto look = [&] {
    Lookup::Result nearby = lookup.find(query);
    return nearby.tier != nullptr ? nearby : lookup.find_remote(std::array{&query})[0];
  };
  Lookup::Result found = look();
  if (found.tier == nullptr && query.toolchain && config.compile != CompilePolicy::forbid) {
    const ToolchainPtr likely = std::exchange(query.toolchain, compilers.choose(request.target));
    if (query.toolchain->identity != likely->identity) found = look();
  }
  if (found.tier != nullptr) return {query.key, found.tier->origin()};
  return {query.key, std::nullopt,
          with_reasons ? lookup.reasons(query) : std::vector<std::string>{}};
}

Stats Pipeline::stats() {
  local.count(&Stats::memory_hits, memory.take_hits());
  return local.stats();
}

void Pipeline::refresh() {
  compilers.forget();
  lookup.forget();
  memory.clear();
}

}  // namespace kjit::engine
