#include <array>

#include "engine/pipeline.h"

namespace kjit::engine {
namespace {

Counter hits_from(Origin origin) {
  switch (origin) {
    case Origin::bundle: return &Stats::bundle_hits;
    case Origin::remote: return &Stats::remote_hits;
    default: return &Stats::disk_hits;
  }
}

}  // namespace

std::optional<Binary> Pipeline::find(const Query& query, Counter& miss) {
  Search search{query, miss};
  find(std::array{&search});
  miss = search.miss;
  return std::move(search.hit);
}

void Pipeline::find(std::span<Search* const> searches) {
  std::vector<Search*> missed;
  for (Search* search : searches) {
    find_nearby(*search);
    if (!search->hit && remote) missed.push_back(search);
  }
  if (!missed.empty()) find_remote(missed);
}

void Pipeline::find_nearby(Search& search) {
  const Query& query = search.query;
  const auto held = std::static_pointer_cast<const BinaryData>(memory.peek(memory_key(query)));
  if (held && query.accepts(held->code_digest, held->interface)) {
    if (!is_device_build(query.source().stage)) local.count(&Stats::memory_hits);
    search.hit = Access::make<Binary>(held);
    return;
  }
  const std::uint64_t epoch = memory.epoch();
  Lookup::Result found = lookup.find(query);
  conclude(search, found, epoch);
}

void Pipeline::find_remote(std::span<Search* const> searches) {
  std::vector<const Query*> queries;
  for (const Search* search : searches) queries.push_back(&search->query);
  const std::uint64_t epoch = memory.epoch();
  std::vector<Lookup::Result> found = lookup.find_remote(queries);
  for (std::size_t i = 0; i < searches.size(); ++i) conclude(*searches[i], found[i], epoch);
}

void Pipeline::conclude(Search& search, Lookup::Result& found, std::uint64_t epoch) {
  if (found.tier == nullptr) {
    if (search.miss == nullptr || found.miss != &Stats::misses_new) search.miss = found.miss;
    return;
  }
  const Query& query = search.query;
  const Origin origin = found.tier->origin();
  if (origin == Origin::disk) local.note_hit(found.hit);
  if (origin == Origin::remote) lookup.keep_locally(query, found);
  if (!is_device_build(query.source().stage)) local.count(hits_from(origin));
  local.count(&Stats::saved_microseconds, found.hit.entry.compile_microseconds);
  if (log.enabled(LogLevel::debug)) log.debug(name_of(origin), " hit: ", query.request.str());
  search.hit = deliver(query, std::move(found.hit.entry), std::move(found.hit.code), origin, epoch,
                       [&](Digest digest) { return found.tier->blob(digest); });
}

}  // namespace kjit::engine
