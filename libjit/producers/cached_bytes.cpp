#include "producers/cached_bytes.h"

#include <algorithm>
#include <set>

#include "base/finally.h"
#include "base/limits.h"
#include "producers/host_callback.h"

namespace kjit::producers {
namespace {

constexpr actions::Policy::Words words{.verb = "build", .gerund = "building"};
constexpr actions::Policy bytes_policy{.can_be_forbidden = true,
                                       .counts_misses = true,
                                       .counts_results_in = &Stats::compiles,
                                       .words = words};
constexpr actions::Policy replaceable_policy{.latest_wins = true,
                                             .keeps_in_memory = false,
                                             .counts_misses = true,
                                             .counts_results_in = &Stats::compiles,
                                             .words = words};
/// Storing what is there already is no hit.
constexpr actions::Policy replacing_policy = [] {
  actions::Policy policy = replaceable_policy;
  policy.counts_hits = false;
  return policy;
}();

actions::Inputs inputs_of(ActionKind kind, const BytesRequest& request) {
  if (request.name.empty() || request.name.size() > limits::entry_name_bytes) {
    throw InvalidArgument("cached: the namespace is empty, or past the limit of 64 KiB");
  }
  if (request.key.size() > limits::source_bytes) {
    throw InvalidArgument("cached: the key is past the limit of 64 MiB");
  }
  actions::Inputs inputs{
      {.kind = kind, .file = std::string(request.owner), .entry = std::string(request.name)},
      std::string(request.target)};
  inputs.recipe.source = add_blob(inputs.texts, make_bytes(std::string(request.key)));
  return inputs;
}

std::string name_of(const BytesRequest& request) {
  if (request.owner != BytesRequest{}.owner)
    return concat(request.owner, "'s ", in_quotes(request.name));
  const std::string_view start = request.key.substr(0, 100);
  const bool is_text = std::ranges::all_of(start, [](char c) { return c >= ' ' && c <= '~'; });
  return concat(is_text ? "the key " + in_quotes(start) : "a key", " of ", in_quotes(request.name));
}

actions::Result result_holding(NamedOutputs named) {
  std::vector<Output> outputs;
  std::size_t size = 0;
  for (auto& [name, bytes] : named) {
    size += name.size() + bytes.size();
    outputs.push_back({name, make_bytes(std::move(bytes))});
  }
  if (size > limits::binary_bytes) {
    throw InvalidArgument("cached: the outputs are past the limit of 900 MiB");
  }
  return {{{"", make_bytes(pack(outputs))}}, {.format = Format::outputs}};
}

BytesResult outcome_of(const actions::Action& action) {
  auto outputs = action.status.result->outputs();
  return {{std::make_move_iterator(outputs.begin()), std::make_move_iterator(outputs.end())},
          action.status.was_produced,
          action.status.time};
}

/// Takes no stored value but its own.
class Replacement final : public HostCallback {
 public:
  Replacement(const BytesRequest& request, const actions::Result& result)
      : HostCallback(replacing_policy, name_of(request),
                     inputs_of(ActionKind::replaceable_bytes, request), [&] { return result; }),
        code_(hash(*result.outputs[0].bytes)) {}

  bool matches(const cache::Entry& entry) override { return entry.code == code_; }

 private:
  Digest code_;
};

}  // namespace

BytesResult cached_bytes(actions::ActionCache& cache, const BytesRequest& request,
                         const std::function<NamedOutputs()>& build) {
  static thread_local std::set<Digest> being_built;
  HostCallback action(bytes_policy, name_of(request), inputs_of(ActionKind::bytes, request),
                      [&] { return result_holding(build()); });
  if (!being_built.insert(action.key).second) {
    throw InvalidArgument(concat("cached: building ", action.name(), " asks for itself"));
  }
  const auto done = finally([&] { being_built.erase(action.key); });
  cache.get(action);
  return outcome_of(action);
}

std::optional<BytesResult> find_replaceable(actions::ActionCache& cache,
                                            const BytesRequest& request) {
  HostCallback action(replaceable_policy, name_of(request),
                      inputs_of(ActionKind::replaceable_bytes, request), nullptr);
  return cache.find(action) ? std::optional(outcome_of(action)) : std::nullopt;
}

void store_replaceable(actions::ActionCache& cache, const BytesRequest& request,
                       NamedOutputs outputs, std::chrono::microseconds time) {
  actions::Result result = result_holding(std::move(outputs));
  result.time = time;
  Replacement action(request, result);
  cache.get(action);
}

}  // namespace kjit::producers
