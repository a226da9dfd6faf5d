#include "actions/history.h"

#include <algorithm>

#include "core/codec.h"

namespace kjit::actions {
namespace {

constexpr std::size_t longest_sequence = 512;

/// Each request's id and description.
using StoredSequence = std::vector<std::pair<Digest, std::string>>;
/// A sequence's name, which is a hash of its first ids, and a hash of what is in it.
using SequencePointer = std::pair<Digest, Digest>;

Digest pointer_key(Digest id) { return Hasher("history 1").add("of", id).finish(); }
Digest sequence_key(Digest name) { return Hasher("history 1").add("sequence", name).finish(); }

}  // namespace

History::History(cache::MetadataStore& metadata)
    : metadata_(metadata),
      saver_(std::chrono::seconds(5), [this] { return save(), false; }),
      at_exit_([this] { save(); }) {}

History::~History() {
  saver_.stop();
  save();
}

void History::note(Digest id, Digest version, std::function<std::string()> describe) {
  {
    const std::lock_guard lock(mutex_);
    if (uses_.size() == longest_sequence || !versions_.insert(version).second) return;
    uses_.push_back({id, version, std::move(describe)});
    if (uses_.size() == 1) return;
  }
  saver_.wake();
}

void History::save() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(saved_, uses_.size()) == uses_.size() || uses_.size() == 1) return;
  Hasher contents("sequence");
  for (const Use& use : uses_) contents.add("id", use.id).add("version", use.version);
  // Programs often start alike, and a program's sequence grows as it runs.
  constexpr std::size_t ids_in_name = 32;
  Hasher start("name");
  for (std::size_t i = 0; i < std::min(uses_.size(), ids_in_name); ++i)
    start.add("id", uses_[i].id);
  const Digest name = start.finish();
  const std::string pointer = encode(SequencePointer(name, contents.finish()));
  if (metadata_.get(pointer_key(uses_.back().id)) == pointer) return;

  StoredSequence sequence;
  for (const Use& use : uses_) {
    sequence.emplace_back(use.id, use.describe());
    metadata_.put(pointer_key(use.id), pointer);
  }
  metadata_.put(sequence_key(name), encode(sequence));
  metadata_.flush();
}

std::optional<History::Sequence> History::recall(Digest id) try {
  const auto pointer = metadata_.get(pointer_key(id));
  if (!pointer) return std::nullopt;
  Sequence found{.name = decode<SequencePointer>(*pointer).first};
  auto stored = decode<StoredSequence>(metadata_.get(sequence_key(found.name)).value_or(""));
  const auto own = std::ranges::find(stored, id, &StoredSequence::value_type::first);
  if (own == stored.end()) return std::nullopt;
  std::ranges::rotate(stored, own);
  found.own = std::move(stored[0].second);
  for (std::size_t i = 1; i < stored.size(); ++i)
    found.others.push_back(std::move(stored[i].second));
  return found;
} catch (const Malformed&) {
  return std::nullopt;  // The sequence has been evicted.
}

}  // namespace kjit::actions
