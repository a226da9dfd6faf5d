#include "remote/stores/object_leases.h"

#include "base/hash.h"

namespace kjit::remote {
namespace {

constexpr int most_attempts = 3;

std::vector<std::string> objects_of(std::span<const Lease> leases) {
  std::vector<std::string> names;
  for (const Lease& lease : leases) {
    names.push_back(concat(lease.name.substr(0, 64 - lease_suffix.size()), lease_suffix));
  }
  return names;
}

/// The last word makes each version's bytes differ, and with them S3's tag.
std::string lease_text(const std::string& holder, std::chrono::milliseconds term) {
  return concat(holder, ' ', term.count(), ' ', random_digest().str(), '\n');
}

std::string holder_in(std::string_view text) { return std::string(text.substr(0, text.find(' '))); }

/// What is not a lease's text has run out.
bool is_running(std::string_view text, std::chrono::milliseconds age) {
  const auto words = split(text, ' ');
  return words.size() == 3 && age.count() < to_number<std::int64_t>(words[1]).value_or(0);
}

}  // namespace

std::vector<ObjectLeases::ConditionalPut> ObjectLeases::find_holders(std::span<const Lease> leases,
                                                                     std::chrono::milliseconds term,
                                                                     Store::Replies& holders,
                                                                     Deadline& deadline) {
  const std::vector<std::string> names = objects_of(leases);
  const Versions found = get_versions(names, deadline);
  std::vector<ConditionalPut> puts;
  for (std::size_t i = 0; i < leases.size(); ++i) {
    if (found[i] && is_running(found[i]->bytes, found[i]->age)) {
      holders[i] = holder_in(found[i]->bytes);
    } else {
      holders[i].reset();
      puts.push_back({{names[i], lease_text(leases[i].holder, term)},
                      found[i] ? std::optional(found[i]->tag) : std::nullopt});
    }
  }
  return puts;
}

// It reads first, since most calls come from nodes that wait, and a store takes more reads than
// writes. A write that is slow is not waited for, because SeaweedFS answers rival writers one at a
// time, a second apart. The next read shows who has won, which may be this node.
Store::Replies ObjectLeases::take(std::span<const Lease> leases, std::chrono::milliseconds term,
                                  Deadline& deadline) {
  Store::Replies holders(leases.size());
  for (int attempt = 1;; ++attempt) {
    const std::vector<ConditionalPut> puts = find_holders(leases, term, holders, deadline);
    bool has_won_all = false;
    try {
      Deadline share = deadline.part(deadline.timeout() / (most_attempts + 1));
      has_won_all = put_if(puts, share);
    } catch (const TimedOut& error) {
      if (attempt == most_attempts) throw Declined(error.what());
      continue;
    }
    deadline.restart();
    if (!has_won_all) {
      find_holders(leases, term, holders, deadline);
      return holders;
    }
    for (std::size_t i = 0; i < leases.size(); ++i) {
      if (!holders[i]) holders[i] = leases[i].holder;
    }
    return holders;
  }
}

void ObjectLeases::renew(std::span<const Lease> leases, std::chrono::milliseconds term,
                         Deadline& deadline) {
  const std::vector<std::string> names = objects_of(leases);
  const Versions found = get_versions(names, deadline);
  std::vector<std::string> held;
  std::vector<ConditionalPut> puts;
  for (std::size_t i = 0; i < leases.size(); ++i) {
    if (!found[i] || holder_in(found[i]->bytes) != leases[i].holder) continue;
    held.push_back(names[i]);
    puts.push_back({{names[i], lease_text(leases[i].holder, term)}, found[i]->tag});
  }
  try {
    if (term.count() == 0) return remove(held, deadline);
  } catch (const Declined&) {
    // A node needs no right to delete: a term of zero ends a lease as well.
  }
  put_if(puts, deadline);
}

}  // namespace kjit::remote
