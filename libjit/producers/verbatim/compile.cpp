#include "producers/verbatim/compile.h"

#include <algorithm>

#include "frontends/verbatim_outputs.h"
#include "os/environment.h"
#include "producers/verbatim/pinned_paths.h"
#include "producers/verbatim/recipe.h"

namespace kjit::verbatim {
namespace {

using namespace std::string_view_literals;
using frontends::Reply;
using frontends::Verdict;

/// The program has its compiler, so no other's result serves. It has no `refresh` to call after an
/// edit, so every hit looks at the files.
constexpr actions::Policy verbatim_policy{.can_be_forbidden = true,
                                          .runs_compiler = true,
                                          .keeps_in_memory = false,
                                          .counts_misses = true,
                                          .counts_results_in = &Stats::compiles};
/// A link's inputs are checked as they are added. Only the link counts as a compile.
constexpr actions::Policy input_policy{.runs_compiler = true, .counts_hits = false};

/// Followed by the program's portable path.
constexpr std::string_view program_label = "program ";

/// Carries a reply that must not be stored past the action cache.
struct Unstored {
  Reply reply;
};

Answer answer_of(int status, frontends::NamedTexts outputs) {
  return {status,
          {std::make_move_iterator(outputs.begin()), std::make_move_iterator(outputs.end())}};
}

class VerbatimCompile : public actions::RecipeAction {
 public:
  VerbatimCompile(producers::Compilers& compilers, Tools& tools, const Call& call,
                  const PathMap& map, ToolchainPtr tool, const actions::Inputs& inputs)
      : RecipeAction(call.job.task == frontends::Task::add_input ? input_policy : verbatim_policy,
                     describe(call, inputs.recipe), inputs, tool->identity, map.roots()),
        compilers_(compilers),
        tools_(tools),
        call_(call),
        map_(map),
        tool_(std::move(tool)) {}

  const Tool* tool() override { return tool_.get(); }

  actions::Inputs inputs() const override {
    actions::Inputs inputs = RecipeAction::inputs();
    inputs.texts = texts_of(call_);
    return inputs;
  }

  bool matches(const cache::Entry& entry) override { return broken_conditions(entry).empty(); }

  void explain(const cache::Entry& entry, std::vector<std::string>& reasons) const override {
    for (const auto& [label, value] : broken_conditions(entry)) {
      if (label.starts_with(program_label)) {
        reasons.push_back(in_quotes(program_of(label)) +
                          " is another build than the stored entry's");
      } else {
        reasons.push_back(concat("the stored entry's output depends on its ", label, ", which was ",
                                 in_quotes(value)));
      }
    }
  }

  actions::Result produce(const actions::RequestContext& context) override {
    // A worker would load another compiler than the program has.
    if (!tool_->stamps.empty() && tool_->was_replaced()) {
      throw Uncacheable("uses a library whose file has been replaced");
    }
    actions::RequestContext quietly = context;
    quietly.warns_when_slow = false;
    Reply reply = compilers_.build(*tool_, call_.job, quietly, name());
    try {
      for (const HeaderText& header : reply.headers) require_timeless(header.text);
    } catch (const Uncacheable& objection) {
      reply.verdict = Verdict::unsuited;
      reply.cause = objection.what();
    }
    if (reply.verdict != Verdict::built) throw Unstored{std::move(reply)};

    actions::Result result{.dependencies = reply.dependencies};
    for (const Setting& condition : conditions_of(reply)) {
      result.dependencies.push_back({Root::condition, condition.str()});
    }
    for (auto& [name, bytes] : reply.verbatim.outputs) {
      if (name.ends_with("Log") || name == frontends::outputs::standard_error)
        result.log += bytes.c_str();
      result.outputs.push_back({std::move(name), make_bytes(std::move(bytes))});
    }
    result.outputs.push_back({std::string(paths_output), make_bytes(encode(map_.paths()))});
    for (HeaderText& header : reply.headers) {
      add_blob(result.dependency_texts, make_bytes(std::move(header.text)));
    }
    return result;
  }

 private:
  static std::string describe(const Call& call, const Recipe& recipe) {
    const std::string label = recipe.entry.empty() ? call.job.name : recipe.entry;
    return concat(name_of(call.tool), "'s ", label.empty() ? "program" : in_quotes(label));
  }

  std::vector<Setting> conditions_of(const Reply& reply) const {
    std::vector<Setting> conditions;
    for (auto& [label, value] : pinned_by_result(call_, map_, reply)) {
      conditions.push_back({std::move(label), std::move(value)});
    }
    const auto add = [&](std::string label) {
      std::string value = value_now(label);
      conditions.push_back({std::move(label), std::move(value)});
    };
    // A shell or Perl only starts the others, and differs between machines that build alike.
    constexpr std::array interpreters{"sh"sv, "dash"sv, "bash"sv, "env"sv};
    for (const std::string& program : reply.programs) {
      const std::string name = os::file_name(program);
      if (std::ranges::count(interpreters, name) > 0 || name.starts_with("perl")) continue;
      if (program == os::real_path(call_.job.options.at(0))) continue;  // It is in the identity.
      add(concat(program_label, portable_program(program)));
    }
    const auto is_message = [](const auto& output) {
      return output.first == frontends::outputs::standard_error && !output.second.empty();
    };
    if (call_.tool != ToolKind::ptxas && std::ranges::any_of(reply.verbatim.outputs, is_message)) {
      add(std::string(labels::language));
    }
    return conditions;
  }

  /// Relative to the command's installation, if it is in there.
  std::string portable_program(const std::string& path) const {
    const std::string folder = os::real_path(map_.roots().include_dirs.at(0));
    return !folder.empty() && is_inside(path, folder) ? path.substr(folder.size() + 1) : path;
  }

  std::string program_of(std::string_view label) const {
    const std::string_view path = label.substr(program_label.size());
    return path.starts_with('/') ? std::string(path)
                                 : concat(map_.roots().include_dirs.at(0), '/', path);
  }

  std::string value_now(const std::string& label) const {
    if (label == labels::language) {
      constexpr std::array names{"LANG="sv, "LANGUAGE="sv, "LC_ALL="sv, "LC_CTYPE="sv,
                                 "LC_MESSAGES="sv};
      return join(os::variables_starting(call_.job.environment, names), " ");
    }
    if (is_command(call_.tool) && label.starts_with(program_label)) {
      return tools_.build_of(program_of(label)).value_or(Digest{}).str();
    }
    const Path* const path = map_.find(label);
    return path != nullptr ? path->value : "";
  }

  std::vector<Setting> broken_conditions(const cache::Entry& entry) const {
    std::vector<Setting> broken;
    if (entry.key != key) return broken;
    for (const Dependency& dependency : entry.dependencies) {
      if (dependency.root != Root::condition) continue;
      Setting condition = Setting::parse(dependency.path).value_or(Setting{"format", "newer"});
      if (value_now(condition.label) != condition.value) broken.push_back(std::move(condition));
    }
    return broken;
  }

  producers::Compilers& compilers_;
  Tools& tools_;
  const Call& call_;
  const PathMap& map_;
  const ToolchainPtr tool_;
};

/// A library's call as History keeps it. Its texts stay in the local cache, by their hashes.
struct PastCall {
  ToolKind tool{};
  std::string folder;
  std::string name;
  Digest source;
  std::vector<std::pair<std::string, Digest>> headers;
  std::vector<std::string> options;
  std::vector<std::string> name_expressions;
};
void fields(auto& io, Is<PastCall> auto& c) {
  io(c.tool, c.folder, c.name, c.source, c.headers, c.options, c.name_expressions);
}

PastCall past_form_of(const Call& call, const std::string& folder) {
  PastCall past{call.tool, folder,           call.job.name,   hash(call.job.source),
                {},        call.job.options, call.job.kernels};
  for (const auto& [name, text] : call.job.headers) past.headers.emplace_back(name, hash(text));
  return past;
}

/// What an action refers to, for one that outlives its maker.
struct OwnCall {
  explicit OwnCall(Call made) : call(std::move(made)), map(call) { call.job.roots = map.roots(); }
  Call call;
  PathMap map;
};

class EarlyCompile final : OwnCall, public VerbatimCompile {
 public:
  EarlyCompile(producers::Compilers& compilers, Tools& tools, Call made, ToolchainPtr tool)
      : OwnCall(std::move(made)),
        VerbatimCompile(compilers, tools, call, map, std::move(tool), recipe_of(call, map)),
        all_tools_(tools) {}

  actions::Result produce(const actions::RequestContext& context) override {
    actions::Result result = VerbatimCompile::produce(context);
    all_tools_.note_compiled_early(key);
    return result;
  }

 private:
  Tools& all_tools_;
};

/// Only the calls of the same tool, since no other is known to be loaded.
void read_ahead(producers::Services& services, Tools& tools, const VerbatimCompile& missed,
                ToolKind kind, const ToolchainPtr& tool) {
  auto sequence = services.read_ahead.recall(missed, missed.key);
  if (!sequence) return;
  services.read_ahead.start(
      std::move(*sequence), [&services, &tools, kind, tool](const std::string& description) {
        const auto text = [&](Digest digest) {
          const Bytes bytes = services.local.entries.blob(digest);
          return bytes ? *bytes : throw Error("its source is no longer stored");
        };
        const auto past = decode<PastCall>(description);
        if (past.tool != kind) return std::unique_ptr<EarlyCompile>();
        frontends::Invocation call{
            past.name, text(past.source), {}, past.options, past.name_expressions};
        for (const auto& [name, digest] : past.headers)
          call.headers.emplace_back(name, text(digest));
        return std::make_unique<EarlyCompile>(
            services.compilers, tools, library_call(kind, std::move(call), past.folder), tool);
      });
}

Outcome outcome_of(const actions::Action::Status& status, const PathMap& map) {
  Answer answer = answer_of(0, status.result->outputs());
  const auto paths = decode<std::vector<Path>>(answer.outputs[std::string(paths_output)]);
  for (auto& [name, bytes] : answer.outputs) {
    if (frontends::outputs::is_text(name)) bytes = map.relocate(bytes, paths);
  }
  return {std::move(answer), status.was_produced, status.time};
}

}  // namespace

Outcome compile(producers::Services& services, Tools& tools, Call call, const ToolchainPtr& tool) {
  const auto start = os::Clock::now();
  const std::string folder = call.job.roots.source_dir;
  const PathMap map(call);
  call.job.roots = map.roots();
  VerbatimCompile action(services.compilers, tools, call, map, tool, recipe_of(call, map));
  try {
    // A link's inputs change with the compiles before it, and a command has a process to itself.
    const bool has_history =
        tools.serves_program && !is_command(call.tool) && call.tool != ToolKind::nvjitlink;
    if (!services.cache.find(action) && has_history && actions::ReadAhead::is_stale(action)) {
      read_ahead(services, tools, action, call.tool, tool);
    }
    services.cache.get(action);
    if (has_history) {
      services.read_ahead.note(action, action.key,
                               [past = past_form_of(call, folder)] { return encode(past); });
    }
    Outcome outcome = outcome_of(action.status, map);
    outcome.was_compiled |= tools.take_compiled_early(action.key);
    return outcome;
  } catch (Unstored& unstored) {
    auto& [status, status_text, log, outputs, lowered_names] = unstored.reply.verbatim;
    const bool is_suited = unstored.reply.verdict == Verdict::rejected;
    if (is_suited && status == 0) throw Error(unstored.reply.log);  // The worker itself failed.
    if (!is_suited && !is_command(call.tool)) throw Uncacheable(unstored.reply.cause);
    if (is_suited) services.local.statistics.count(&Stats::failures);
    return {answer_of(status, std::move(outputs)), true,
            std::chrono::duration_cast<std::chrono::microseconds>(os::Clock::now() - start),
            is_suited ? "" : unstored.reply.cause};
  }
}

}  // namespace kjit::verbatim
