#include "tuner/result_store.h"

#include "frontends/compiler_driver.h"
#include "producers/host_callback.h"

namespace kjit::tuner {
namespace {

constexpr actions::Policy tuning_policy{.other_tool_may_serve = true,
                                        .latest_wins = true,
                                        .can_be_forbidden = true,
                                        .words = {"tune", "tuning", "tuned"}};

/// A record's bytes, and the files that its variants were built from.
using Unfinished = std::pair<std::string, std::vector<Dependency>>;

actions::Inputs inputs_of(const Template& source, std::string_view problem, const Device& device) {
  const DeviceInfo& info = device.info();
  Specialization names;
  names.define("problem", problem).define("device", info.name).define("units", info.compute_units);
  // An OpenCL driver is also the kernel's last compiler.
  if (info.backend == Backend::opencl) names.define("driver", info.driver);
  return {recipe_of({source, names, device.target()}, ActionKind::tuning), device.target().str(),
          texts_of(source)};
}

}  // namespace

class ResultStore::TuningAction final : public producers::HostCallback {
 public:
  TuningAction(ResultStore& store, Callbacks callbacks)
      : HostCallback(
            tuning_policy, store.name_, store.inputs_, [this] { return search(); },
            data_of(store.source_).identity),
        store_(store),
        callbacks_(std::move(callbacks)) {}

  const UserRoots& roots() const override { return data_of(store_.source_).roots; }
  const Tool* tool() override { return store_.toolchain_.get(); }
  void prepare(const actions::RequestContext&) override { callbacks_.on_miss(); }

  bool accepts(const StoredResult& result) override {
    const std::optional<Record> record = Record::from(*result.code);
    return record && callbacks_.is_wanted(*record, store_.is_ours(result));
  }

  void explain(const cache::Entry&, std::vector<std::string>& reasons) const override {
    if (!reasons.empty()) return;
    reasons.emplace_back("the stored result has other variants, or less of them tried");
  }

 private:
  actions::Result search() const {
    const Record record = callbacks_.search();
    return {.outputs = {{"", make_bytes(record.bytes())}},
            .metadata = {.format = Format::tuning},
            .dependencies = store_.dependencies(),
            .time = record.spent};
  }

  ResultStore& store_;
  const Callbacks callbacks_;
};

ResultStore::ResultStore(const Services& services, const Template& source, std::string_view problem,
                         const Device& device)
    : services_(services),
      source_(source),
      device_(device),
      name_(concat(source.entry().empty() ? source.options().name : source.entry(), " for ",
                   in_quotes(problem), " on ", device.info().id)),
      inputs_(inputs_of(source, problem, device)),
      toolchain_(services.compilers.likely(source, device.target())) {}

std::optional<Target> ResultStore::choose_compiler() try {
  if (!services_.compilers.may_compile()) return std::nullopt;
  if (frontends::requested_driver(source_.options().options, device_.target().backend())) {
    return device_.target();
  }
  auto [toolchain, target] = services_.compilers.choose_for_device(
      device_.target(), Access::data(device_)->driver_version());
  toolchain_ = std::move(toolchain);
  return std::move(target);
} catch (const ToolchainError&) {
  return std::nullopt;
}

std::optional<Record> ResultStore::find() {
  TuningAction action(*this, {[](const Record&, bool) { return true; }});
  ResultPtr found = services_.cache.find(action);
  // The first compiler that is installed may not be the one for this device.
  if (!found && action.status.miss == actions::MissReason::other_tool && choose_compiler()) {
    found = services_.cache.find(action);
  }
  return found ? Record::from(*found->code) : std::nullopt;
}

Record ResultStore::get(const Callbacks& callbacks, const actions::RequestContext& context) {
  TuningAction action(*this, callbacks);
  Record record = Record::from(*services_.cache.get(action, context)->code).value();
  if (action.status.was_produced) discard_unfinished(record);
  return record;
}

bool ResultStore::is_ours(const StoredResult& result) const {
  return toolchain_ && toolchain_->identity == result.toolchain;
}

Record ResultStore::resume(Record furthest) {
  choose_compiler();
  // Another compiler's times can't be ranked with new ones.
  const Filter is_further = [&](const Record& record, bool is_ours) {
    return is_ours && record.task == furthest.task &&
           record.trials.size() >= furthest.trials.size();
  };
  TuningAction action(*this, {is_further});
  if (const ResultPtr finished = services_.cache.find(action)) {
    furthest = Record::from(*finished->code).value();
    depend_on(*finished);
  }
  if (action.status.miss == actions::MissReason::forced) return furthest;

  const std::string saved = services_.metadata.get(unfinished_key(furthest)).value_or("");
  if (saved.empty()) return furthest;
  const auto [bytes, files] = decode<Unfinished>(saved);
  std::optional<Record> record = Record::from(bytes);
  if (!record || !is_further(*record, true) ||
      !actions::DependencyChecker::changes(files, action.roots(), toolchain_.get()).empty()) {
    return furthest;
  }
  for (const Dependency& file : files) dependencies_.emplace(encode(file), file);
  return std::move(*record);
}

void ResultStore::depend_on(const StoredResult& result) {
  std::vector<Dependency> files = result.dependencies;
  // A bundle's binary may be another compiler's, whose headers are not here to be checked.
  if (is_ours(result) && result.toolchain_dependencies &&
      lists_.insert(*result.toolchain_dependencies).second) {
    std::ranges::move(services_.cache.tiers().toolchain_dependencies(result),
                      std::back_inserter(files));
  }
  for (const Dependency& file : files) dependencies_.emplace(encode(file), file);
}

std::vector<Dependency> ResultStore::dependencies() const {
  std::vector<Dependency> files;
  files.reserve(dependencies_.size());
  for (const auto& known : dependencies_) files.push_back(known.second);
  return files;
}

Digest ResultStore::unfinished_key(const Record& record) const {
  return Hasher("unfinished tuning")
      .add("key", key())
      .add("toolchain", toolchain_ ? toolchain_->identity : Digest{})
      .add("task", record.task)
      .finish();
}

void ResultStore::save_unfinished(const Record& record) {
  services_.metadata.put(unfinished_key(record),
                         encode(Unfinished(record.bytes(), dependencies())));
  services_.metadata.flush();
}

void ResultStore::discard_unfinished(const Record& record) {
  services_.metadata.put(unfinished_key(record), "");
  services_.metadata.flush();
}

}  // namespace kjit::tuner
