#include "frontends/worker/precompiled.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "os/files.h"

namespace kjit::frontends {

std::string PrecompiledHeaders::option_for(Digest source, Snapshot& files) {
  const std::string path = path_of(source);
  const auto known = std::ranges::find(recent_, source, &Source::digest);
  const bool is_known = known != recent_.end();
  if (is_known && known->record.state == PchState::unfit) return "";
  if (is_known && known->record.state == PchState::made && os::stamp_of(path.c_str()) &&
      files.holds(known->record.dependencies)) {
    files.adopt(known->record.dependencies);
    bring_to_front(source);
    return "--use-pch=" + path;
  }

  os::remove_file(path);
  std::optional<PchRecord> stored = store_.record(source);
  if (stored && (stored->state == PchState::unfit || !files.holds(stored->dependencies)))
    stored.reset();
  if (!stored && !(is_known && files.holds(known->record.dependencies))) return "";
  Source& front = bring_to_front(source);
  if (stored) front.record = std::move(*stored);
  front.stored = stored && front.record.state == PchState::made ? store_.open(source, front.record)
                                                                : os::Descriptor();
  if (front.stored &&
      ::symlink(concat("/proc/self/fd/", front.stored.get()).c_str(), path.c_str()) == 0) {
    files.adopt(front.record.dependencies);
    return "--use-pch=" + path;
  }
  front.record = {PchState::seen, std::move(front.record.dependencies)};
  return "--create-pch=" + path;
}

PrecompiledHeaders::Source& PrecompiledHeaders::bring_to_front(Digest source) {
  constexpr std::size_t most_kept = 4;
  if (const auto known = std::ranges::find(recent_, source, &Source::digest);
      known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
  } else {
    recent_.push_front({source});
  }
  if (recent_.size() > most_kept) {
    os::remove_file(path_of(recent_.back().digest));
    recent_.pop_back();
  }
  return recent_.front();
}

bool PrecompiledHeaders::note_compile(Digest source, const Snapshot& files) {
  constexpr std::size_t worthwhile_bytes = 1 << 20;
  if (files.bytes_read() < worthwhile_bytes) return false;
  PchRecord& record = bring_to_front(source).record;
  if (record.state == PchState::unfit) return false;
  record = {PchState::seen, files.dependencies()};
  const auto stored = store_.record(source);
  if (!stored || (stored->state != PchState::unfit && stored->dependencies != record.dependencies))
    store_.put(source, record, "");
  return true;
}

void PrecompiledHeaders::note_created(const Snapshot& files) {
  recent_.front().record = {PchState::made, files.dependencies()};
}

void PrecompiledHeaders::share() const {
  const Source& source = recent_.front();
  store_.put(source.digest,
             source.record.state == PchState::made ? source.record : PchRecord{PchState::unfit},
             path_of(source.digest));
}

void PrecompiledHeaders::give_up() {
  recent_.front().record = {PchState::unfit};
  os::remove_file(path_of(recent_.front().digest));
  share();
}

}  // namespace kjit::frontends
