#include "tuner/archive.h"

#include "drivers/driver.h"

namespace kjit::tuner {
namespace {

/// A record's bytes, and the files that its variants were built from.
using Unfinished = std::pair<std::string, std::vector<Dependency>>;

Request request_for(const Template& source, std::string_view problem, const Device& device) {
  TemplateData data = data_of(source);
  data.stage = Stage::tuning;
  const DeviceInfo& info = device.info();
  Specialization names;
  names.define("problem", problem).define("device", info.name).define("units", info.compute_units);
  // An OpenCL driver is also the kernel's last compiler.
  if (info.backend == Backend::opencl) names.define("driver", info.driver);
  return {seal(std::move(data)), names, device.target()};
}

}  // namespace

Archive::Archive(engine::Pipeline& pipeline, const Template& source, std::string_view problem,
                 const Device& device)
    : pipeline_(pipeline),
      device_(device),
      request_(request_for(source, problem, device)),
      query_(request_, pipeline.compilers.likely(request_.target)) {}

std::optional<Target> Archive::choose_compiler() try {
  if (pipeline_.config.compile == CompilePolicy::forbid) return std::nullopt;
  auto [toolchain, target] =
      pipeline_.compilers.choose(device_.target(), Access::data(device_)->driver_version());
  query_.toolchain = std::move(toolchain);
  return std::move(target);
} catch (const ToolchainError&) {
  return std::nullopt;
}

std::optional<Binary> Archive::find_entry(std::optional<Digest> except) {
  query_.refused = except;
  Counter miss = nullptr;
  std::optional<Binary> found = pipeline_.find(query_, miss);
  // The first compiler that is installed may not be the one for this device.
  if (miss == &Stats::misses_compiler && choose_compiler()) found = pipeline_.find(query_, miss);
  return found;
}

std::optional<Record> Archive::find() {
  const std::optional<Binary> entry = find_entry(std::nullopt);
  return entry ? Record::from(entry->code()) : std::nullopt;
}

bool Archive::is_ours(const Binary& binary) const {
  return query_.toolchain && query_.toolchain->identity == data_of(binary).toolchain;
}

Record Archive::resume(Record furthest, const TuningTask::Budget& budget, bool retries) {
  const auto is_further = [&](const std::optional<Record>& record) {
    return record && record->task == furthest.task &&
           record->trials.size() >= furthest.trials.size();
  };
  // The first entry may be another task's, or an old one in memory, in front of the one wanted.
  std::optional<Digest> first;
  for (int look = 0; look < 2; ++look) {
    const std::optional<Binary> entry = find_entry(first);
    if (!entry) break;
    first = data_of(*entry).code_digest;
    std::optional<Record> record = Record::from(entry->code());
    if (!is_further(record)) continue;
    const bool has_retries = retries && !record->undecided.empty() && is_ours(*entry);
    record->is_finished = (record->meets(budget) && !has_retries) ||
                          pipeline_.config.compile == CompilePolicy::forbid;
    if (record->is_finished) return std::move(*record);
    // Another compiler's times can't be ranked with new ones.
    if (!is_ours(*entry)) continue;
    furthest = std::move(*record);
    depend_on(*entry);
  }
  if (pipeline_.config.recompile) return furthest;

  choose_compiler();
  const std::string answer = pipeline_.local.recall(question(furthest)).value_or("");
  if (answer.empty()) return furthest;
  const auto [bytes, files] = decode<Unfinished>(answer);
  std::optional<Record> record = Record::from(bytes);
  const frontends::Setup* setup = query_.toolchain ? &query_.toolchain->setup : nullptr;
  if (!is_further(record) ||
      !engine::Freshness::changes(files, query_.source().roots, setup).empty())
    return furthest;
  for (const Dependency& file : files) dependencies_.emplace(encode(file), file);
  return std::move(*record);
}

void Archive::depend_on(const Binary& binary) {
  const BinaryData& data = data_of(binary);
  std::vector<Dependency> files = data.dependencies;
  // A bundle's binary may be another compiler's, whose headers are not here to be checked.
  if (is_ours(binary) && data.toolchain_dependencies &&
      lists_.insert(*data.toolchain_dependencies).second) {
    if (const Bytes list = pipeline_.blob(*data.toolchain_dependencies)) {
      std::ranges::move(decode<std::vector<Dependency>>(*list), std::back_inserter(files));
    }
  }
  for (const Dependency& file : files) dependencies_.emplace(encode(file), file);
}

std::vector<Dependency> Archive::dependencies() const {
  std::vector<Dependency> files;
  files.reserve(dependencies_.size());
  for (const auto& known : dependencies_) files.push_back(known.second);
  return files;
}

Digest Archive::question(const Record& record) const {
  return Hasher("unfinished tuning")
      .add("key", query_.key)
      .add("toolchain", query_.toolchain ? query_.toolchain->identity : Digest{})
      .add("task", record.task)
      .finish();
}

void Archive::save_unfinished(const Record& record) {
  pipeline_.local.remember(question(record), encode(Unfinished(record.bytes(), dependencies())));
  pipeline_.local.flush();
}

void Archive::save(const Record& record) {
  engine::Query query = query_;
  if (!query.toolchain)  // Every variant came from a bundle.
    query.toolchain = std::make_shared<const frontends::Toolchain>();
  if (record.best() != nullptr) {
    pipeline_.keep(query, Format::tuning, record.bytes(), record.spent, dependencies());
  }
  pipeline_.local.remember(question(record), "");
  pipeline_.local.flush();
}

}  // namespace kjit::tuner
