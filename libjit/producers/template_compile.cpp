#include "producers/template_compile.h"

#include <algorithm>
#include <array>

#include "core/source_text.h"
#include "core/specialization_text.h"
#include "frontends/compiler_driver.h"
#include "frontends/own_names.h"
#include "producers/batch_compile.h"
#include "producers/debug_sources.h"
#include "producers/policies.h"
#include "producers/request_history.h"

namespace kjit::producers {
namespace {

using actions::RequestContext;
using actions::Result;

/// Variables would be shared between requests, and a helper that several kernels call may no longer
/// be inlined.
bool keeps_meaning_and_speed(const frontends::Reply& batch) {
  return !batch.separate.empty() || (!batch.metadata.has_state && !batch.has_calls);
}

bool reads_release(const Request& request, const frontends::Job& job,
                   const frontends::Reply& reply) {
  const auto in_name = [](const std::string& kernel) {
    return contains(kernel, frontends::release_macro);
  };
  return uses_name(request, reply, frontends::release_macro) ||
         std::ranges::any_of(job.kernels, in_name);
}

/// One result for each of a job's requests.
std::vector<Result> split_reply(const frontends::Job& job, frontends::Reply reply) {
  std::vector<frontends::Code> separate = std::move(reply.separate);
  const std::vector<KernelInfo> kernels =
      job.is_batch ? std::exchange(reply.metadata.kernels, {}) : std::vector<KernelInfo>();
  std::vector<Result> results{result_of(job, std::move(reply))};
  if (!job.is_batch) return results;

  results.resize(job.kernels.size(), results.front());
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (separate.empty()) {
      results[i].metadata.kernels = {kernels.at(i)};
    } else {
      results[i].outputs[0].bytes = make_bytes(std::move(separate.at(i).bytes));
      results[i].metadata = std::move(separate[i].metadata);
    }
  }
  return results;
}

}  // namespace

Binary TemplateCompiler::compile(Request request) {
  TemplateCompile action(*this, std::move(request));
  return as_binary(cache_.get(action));
}

std::unique_ptr<actions::Submission> TemplateCompiler::submit(std::vector<Request> requests) {
  BatchGrouper groups;
  std::vector<std::unique_ptr<actions::Action>> all;
  all.reserve(requests.size());
  for (Request& request : requests) {
    auto batch = groups.producer_for(request);
    all.push_back(std::make_unique<TemplateCompile>(*this, std::move(request)));
    all.back()->batch = std::move(batch);
  }
  return cache_.submit(std::move(all));
}

Explanation TemplateCompiler::explain(const Request& request, bool with_reasons) {
  frontends::check_request(request);
  TemplateCompile action(*this, request);
  std::optional<Origin> hit = cache_.tiers().locate(action);
  if (!hit && action.tool() != nullptr) {
    const Digest likely = action.tool()->identity;
    action.prepare({});
    if (action.tool()->identity != likely) hit = cache_.tiers().locate(action);
  }
  if (hit || !with_reasons) return {action.key, hit};
  return {action.key, std::nullopt, cache_.tiers().explain_miss(action)};
}

TemplateCompile::TemplateCompile(TemplateCompiler& owner, Request request)
    : Action(compile_policy, key_of(request),
             memory_key(request.source, request.specialization, Access::digest(request.target))),
      owner_(owner),
      request_(std::move(request)) {}

TemplateCompile::TemplateCompile(TemplateCompiler& owner, Request request, ToolchainPtr driver)
    : Action(device_build_policy,
             key_of(recipe_of(request, ActionKind::device_from_source), request.target.str()),
             memory_key(request.source, request.specialization, driver->identity)),
      owner_(owner),
      request_(std::move(request)),
      kind_(ActionKind::device_from_source) {
  use(std::move(driver));
}

void TemplateCompile::use(ToolchainPtr toolchain) {
  toolchain_ = std::move(toolchain);
  is_toolchain_chosen_ = true;
}

actions::Inputs TemplateCompile::inputs() const {
  Recipe recipe = recipe_of(request_, kind_);
  if (!keeps_aliases_) recipe.specialization = with_dtype_names(recipe.specialization);
  return {std::move(recipe), request_.target.str(), texts_of(request_.source)};
}

const Tool* TemplateCompile::tool() {
  if (!toolchain_) toolchain_ = owner_.compilers_.likely(request_.source, request_.target);
  return toolchain_->get();
}

void TemplateCompile::prepare(const RequestContext& context) {
  frontends::check_request(request_);
  if (owner_.config_.compile == CompilePolicy::forbid) return;
  if (!is_toolchain_chosen_)
    toolchain_ = owner_.compilers_.choose(request_.source, request_.target, context);
  if (status.miss && kind_ == ActionKind::compile) read_ahead();
}

/// A request that was last made for another card of this vendor's takes its companions along.
void TemplateCompile::read_ahead() {
  auto sequence = owner_.read_ahead_.recall(*this, history_id(request_));
  if (!sequence) return;
  const Target& target = request_.target;
  const Target before = target_in(sequence->own);
  if (before.backend() != target.backend() ||
      (before == target && !actions::ReadAhead::is_stale(*this)))
    return;

  struct Maker {
    RequestReader reader;
    BatchGrouper groups{};
  };
  // A device's compiler may not be the first that knows its target.
  const ToolchainPtr chosen =
      frontends::is_compiler_driver(toolchain_.value()->setup.compiler) ? nullptr : *toolchain_;
  const auto make = [&owner = owner_,
                     maker = std::make_shared<Maker>(Maker{RequestReader(owner_.local_.entries)}),
                     before, target, chosen](const std::string& description) {
    Request request = maker->reader.read(description);
    if (request.target == before) request.target = target;
    auto action = std::make_unique<TemplateCompile>(owner, request);
    action->batch = maker->groups.producer_for(request);
    if (chosen && request.target == target &&
        !frontends::requested_driver(request.source.options().options, target.backend())) {
      action->use(chosen);
    }
    return action;
  };
  owner_.read_ahead_.start(std::move(*sequence), make, follow_up);
}

PchFolder TemplateCompile::pch_folder() const {
  constexpr std::uint64_t least_worth_keeping = 200'000'000;
  const Config& config = owner_.config_;
  const frontends::Toolchain& toolchain = *toolchain_.value();
  const std::uint64_t share = config.max_cache_size / 10;
  if (toolchain.setup.compiler != frontends::Compiler::nvrtc || share < least_worth_keeping ||
      config.recompile || config.trust_shared_cache) {
    return {};
  }
  const std::string cache = owner_.local_.database.folder();
  return {cache.empty() ? "" : concat(cache, '/', PchFolder::name), share, toolchain.identity};
}

Result TemplateCompile::produce(const RequestContext& context) {
  if (kind_ == ActionKind::compile && !context.is_background()) {
    owner_.respecialization_.note_compile(request_);
  }
  return std::move(produce_together(std::array{this}, context).at(0));
}

std::vector<Result> TemplateCompile::produce_together(std::span<TemplateCompile* const> compiles,
                                                      const RequestContext& context) {
  const TemplateCompile& first = *compiles.front();
  const Request& request = first.request_;
  std::vector<const Request*> requests;
  for (const TemplateCompile* one : compiles) requests.push_back(&one->request_);
  const auto make_job = [&](const frontends::OwnNames& own_names) {
    frontends::Job job = frontends::make_job(requests, own_names);
    if (job.debug) job.sources_dir = debug_sources_dir(first.owner_.local_, first.key);
    job.pch_folder = first.pch_folder();
    return job;
  };
  const auto run = [&](const frontends::Job& job) {
    return first.owner_.compilers_.build(*first.toolchain_.value(), job, context, first.name());
  };

  frontends::Job job = make_job({});
  frontends::Reply reply = run(job);
  if (reply.log_varies) return {};
  const bool keeps_aliases = std::ranges::any_of(
      requests, [&](const Request* one) { return may_have_own_names(*one, reply); });
  if (keeps_aliases) {
    if (job.is_batch) return {};
    if (const auto names = find_own_names(request, job, reply, run); !names.empty()) {
      job = make_job(names);
      reply = run(job);
    }
  }
  if (reply.verdict != frontends::Verdict::built) {
    if (reply.lists_dependencies && reply.cause.empty() && !job.is_batch)
      compiles[0]->failed_with = reply.dependencies;
    throw explain_rejection(first.name(), first.toolchain_.value()->setup, job, reply,
                            request.specialization.arguments());
  }
  if (job.is_batch && !keeps_meaning_and_speed(reply)) return {};

  if (reads_release(request, job, reply)) {
    reply.dependencies.push_back(release_dependency(job.release));
  }
  for (const std::string& program : reply.programs) {
    reply.dependencies.push_back({Root::condition, first.condition_for(program)});
  }
  for (TemplateCompile* one : compiles) {
    one->toolchain_ = first.toolchain_;
    one->keeps_aliases_ = keeps_aliases;
  }
  return split_reply(job, std::move(reply));
}

/// A program's build, a space, and its path.
std::string TemplateCompile::condition_for(const std::string& program) const {
  return concat(owner_.compilers_.build_of(program).value_or(Digest{}).str(), ' ', program);
}

/// One of those that nvcc or hipcc started for this entry. Empty if they are all as they were.
std::string TemplateCompile::replaced_program(const cache::Entry& entry) const {
  if (!toolchain_ || !*toolchain_ || (*toolchain_)->identity != entry.toolchain) return "";
  for (const Dependency& condition : entry.dependencies) {
    if (condition.root != Root::condition) continue;
    std::string program = condition.path.substr(condition.path.find(' ') + 1);
    if (condition_for(program) != condition.path) return program;
  }
  return "";
}

bool TemplateCompile::matches(const cache::Entry& entry) {
  if (!replaced_program(entry).empty()) return false;
  // `float32` and `Float` have one key, and are one kernel unless the source has its own `Float`.
  const std::string_view asked = request_.specialization.text();
  if (asked == entry.recipe.specialization) return true;
  return dtype_aliases_in(entry.recipe.specialization).empty() &&
         std::ranges::none_of(dtype_aliases_in(asked),
                              [&](std::string_view alias) { return may_use_name(entry, alias); });
}

/// Whether the request, or a header that its entry was built from, has this identifier in it.
bool TemplateCompile::may_use_name(const cache::Entry& entry, std::string_view name) const {
  const Digest memo = Hasher("uses a name")
                          .add("key", entry.key)
                          .add("dependencies", encode(entry.dependencies))
                          .add("name", name)
                          .finish();
  if (const auto known = owner_.local_.metadata.get(memo)) return *known == "yes";
  bool is_used = uses_name(request_, name);
  for (const Dependency& header : entry.dependencies) {
    if (is_used || !header.content) continue;
    const Bytes text = actions::DependencyChecker::text_of(header, roots());
    if (!text || hash(*text) != header.content) return true;
    is_used = uses_name(*text, name);
  }
  owner_.local_.metadata.put(memo, is_used ? "yes" : "no");
  return is_used;
}

bool TemplateCompile::accepts(const StoredResult& result) {
  return result.metadata.min_driver <= driver_version_;
}

void TemplateCompile::explain(const cache::Entry& entry, std::vector<std::string>& reasons) const {
  if (entry.metadata.min_driver > driver_version_) {
    reasons.push_back(
        concat("the stored entry is from ", entry.compiler, ", which is newer than the driver"));
  }
  if (const std::string program = replaced_program(entry); !program.empty()) {
    reasons.push_back(in_quotes(program) + " has been replaced");
  }
  const std::string_view asked = request_.specialization.text();
  if (reasons.empty() && asked != entry.recipe.specialization) {
    reasons.push_back(concat("the arguments' spelling is ", in_quotes(asked),
                             "; the stored entry has ", in_quotes(entry.recipe.specialization)));
  }
}

ResultPtr TemplateCompile::publish(StoredResult result) {
  if (kind_ == ActionKind::compile && !roots().frozen) {
    owner_.read_ahead_.note(*this, history_id(request_),
                            std::bind_front(describe_for_history, request_));
  }
  if (data_of(request_.source).options.debug) {
    write_debug_sources(owner_.local_, owner_.log_, request_.source, result);
  }
  return std::make_shared<const BinaryData>(std::move(result), request_.target, request_);
}

}  // namespace kjit::producers
