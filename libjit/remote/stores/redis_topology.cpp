#include "remote/stores/redis_topology.h"

#include <algorithm>
#include <random>
#include <set>

#include "base/hash.h"

namespace kjit::remote {
namespace {

constexpr unsigned slot_count = 16384;

}  // namespace

// CRC-16/XMODEM, as the cluster's specification has it.
unsigned redis_slot(std::string_view key) {
  unsigned crc = 0;
  for (const char c : key) {
    crc ^= static_cast<unsigned>(static_cast<unsigned char>(c)) << 8;
    for (int bit = 0; bit < 8; ++bit) crc = crc << 1 ^ ((crc & 0x8000) != 0 ? 0x1021 : 0);
  }
  return crc % slot_count;
}

std::optional<std::string> redis_address(std::string_view host, std::string_view port,
                                         std::string_view origin) try {
  if (host.empty()) host = origin.substr(0, origin.rfind(':'));
  const bool lacks_brackets = contains(host, ":") && !host.starts_with('[');
  std::string address = concat(lacks_brackets ? concat('[', host, ']') : host, ':', port);
  if (Url::parse("redis://" + address).authority() != address) return std::nullopt;
  return address;
} catch (const InvalidArgument&) {
  return std::nullopt;
}

RedisTopology::RedisTopology(std::vector<std::string> seeds)
    : seeds_(std::move(seeds)), servers_{seeds_.at(0)}, masters_(slot_count) {}

std::string RedisTopology::master_of(unsigned slot) const {
  const std::lock_guard lock(mutex_);
  return servers_[masters_[slot % slot_count]];
}

std::vector<unsigned> RedisTopology::first_slots() const {
  const std::lock_guard lock(mutex_);
  std::vector<unsigned> slots;
  std::set<std::uint16_t> seen;
  for (unsigned slot = 0; slot < slot_count; ++slot) {
    if (seen.insert(masters_[slot]).second) slots.push_back(slot);
  }
  return slots;
}

std::vector<std::string> RedisTopology::informants() const {
  const std::lock_guard lock(mutex_);
  std::set<std::string> known(seeds_.begin(), seeds_.end());
  if (kind_ == Kind::cluster) known.insert(servers_.begin(), servers_.end());
  std::vector<std::string> shuffled(known.begin(), known.end());
  std::ranges::shuffle(shuffled, std::minstd_rand(random_digest().low));
  return shuffled;
}

RedisTopology::Kind RedisTopology::kind() const {
  const std::lock_guard lock(mutex_);
  return kind_;
}

void RedisTopology::set_kind(Kind kind) {
  const std::lock_guard lock(mutex_);
  if (kind_ != Kind::cluster) kind_ = kind;
}

void RedisTopology::set_master(const std::string& address) {
  const std::lock_guard lock(mutex_);
  servers_ = {address};
  std::ranges::fill(masters_, 0);
}

void RedisTopology::move_slot(unsigned slot, const std::string& address) {
  const std::lock_guard lock(mutex_);
  kind_ = Kind::cluster;
  masters_[slot % slot_count] = number_of(address);
}

// Each range is its first slot, its last, its master, and then its replicas.
bool RedisTopology::load(const RedisReply& slots, std::string_view origin) {
  RedisTopology fresh(seeds_);
  bool has_slots = false;
  for (const RedisReply& range : slots.elements) {
    const std::vector<RedisReply>& fields = range.elements;
    for (std::size_t i = 2; i < fields.size() && fields[i].elements.size() >= 2; ++i) {
      const std::vector<RedisReply>& server = fields[i].elements;
      const auto address =
          redis_address(server[0].text.value_or(""), concat(server[1].number), origin);
      if (!address) continue;
      const std::uint16_t number = fresh.number_of(*address);
      if (i > 2) continue;
      const auto last = std::min<std::int64_t>(fields[1].number, slot_count - 1);
      for (auto slot = std::max<std::int64_t>(fields[0].number, 0); slot <= last; ++slot) {
        fresh.masters_[static_cast<std::size_t>(slot)] = number;
        has_slots = true;
      }
    }
  }
  if (!has_slots) return false;
  const std::lock_guard lock(mutex_);
  kind_ = Kind::cluster;
  servers_ = std::move(fresh.servers_);
  masters_ = std::move(fresh.masters_);
  return true;
}

/// Needs the mutex.
std::uint16_t RedisTopology::number_of(const std::string& address) {
  auto server = std::ranges::find(servers_, address);
  if (server == servers_.end()) server = servers_.insert(server, address);
  return static_cast<std::uint16_t>(server - servers_.begin());
}

}  // namespace kjit::remote
