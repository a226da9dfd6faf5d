#include "base/hash.h"
#include "cache/entry.h"
#include "cache/replay.h"
#include "core/dtypes.h"
#include "frontends/jobs.h"
#include "targets.h"
#include "tuner/record.h"

// The decoders of stored entries and of workers' messages.
namespace fuzz {
namespace {

using namespace kjit;

template <class T>
std::optional<T> decode_stably(std::string_view input) {
  auto value = accepted<Malformed>([&] { return decode<T>(input); });
  if (!value) return value;
  const std::string bytes = encode(*value);
  require(encode(decode<T>(bytes)) == bytes, "a message is read back as it was");
  return value;
}

/// What a launch takes for granted.
void check_parameter(const Parameter& parameter) {
  require(!parameter.str().empty(), "a parameter can be described");
  require(parameter.pointee_alignment > 0, "an address can be divided by its alignment");
  if (parameter.kind == Parameter::Kind::scalar) {
    require(parameter.size == size_of(parameter.dtype.value()), "a number has its dtype's size");
  }
}

}  // namespace

void entries(std::string_view input) {
  const std::string record = encode(hash(input)).append(input);
  const auto entry = accepted<Malformed>([&] { return cache::from_record(record); });
  if (!entry) return;
  const std::string stored = cache::to_record(*entry);
  const cache::Entry again = cache::from_record(stored);
  require(cache::to_record(again) == stored && again.id() == entry->id(),
          "an entry is read back as it was");
  require(!accepted<Malformed>([&] { return cache::from_record(stored.substr(1)); }),
          "a damaged record is refused");

  // As a hit and `kcache show` use it.
  for (const KernelInfo& kernel : entry->metadata.kernels) {
    for (const Parameter& parameter : kernel.parameters) check_parameter(parameter);
  }
  cache::to_time(entry->created);
  const std::vector<Digest> texts = entry->source_blobs();
  cache::replay(*entry, [&](Digest digest) {
    require(std::ranges::count(texts, digest) > 0, "an entry lists every text that it needs");
    return std::make_shared<const std::string>("text");
  });
}

void tunings(std::string_view input) {
  const auto record = tuner::Record::from(input);
  if (!record) return;
  const std::vector<Trial> ranking = record->ranking();
  require(record->best() == nullptr || record->best()->time == ranking.at(0).time,
          "the best trial ranks first");
  require(tuner::Record::from(record->bytes()).value().trials.size() == ranking.size(),
          "a record is read back with its trials");
}

void messages(std::string_view input) {
  using namespace frontends;
  decode_stably<Setup>(input);
  const auto exchange = decode_stably<std::pair<Job, Reply>>(input);
  if (!exchange) return;

  // As the two ends use them.
  const auto& [job, reply] = *exchange;
  for (const Dependency& dependency : reply.dependencies) {
    job.roots.folder(dependency.root);
    if (job.roots.frozen) job.roots.find_frozen(dependency.root, dependency.path);
  }
  require(std::string_view(explain_rejection("k<T>", {}, job, reply, {"T"}).what())
              .starts_with("can't"),
          "any log can be explained");
  require(portable_log(job, reply).size() <= reply.log.size(), "a stored log is no longer");
}

}  // namespace fuzz
