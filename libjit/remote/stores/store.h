// The interface of a remote store, which only keeps bytes by name, and its errors.
#pragma once

#include <kjit/error.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "remote/stores/deadline.h"

namespace kjit::remote {

/// The store works, but won't take a write: it is full, or read-only.
class Declined : public CacheError {
 public:
  using CacheError::CacheError;
};

/// The connection ended. If it had been idle, a new one may well work.
class Disconnected : public CacheError {
 public:
  using CacheError::CacheError;
};

inline constexpr const char* oversized_reply = "a reply is past the limit of 64 MiB";
[[noreturn]] inline void refuse_oversized_reply() { throw CacheError(oversized_reply); }

/// Every object's name is 64 hexadecimal digits, as Bazel's caches require.
inline bool is_object_name(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == text.npos;
}

struct Object {
  std::string name;
  std::string bytes;
};

struct Lease {
  std::string name;
  std::string holder;
};

/// A part of the list of all objects. An object may be in more than one.
struct Page {
  struct Item {
    std::string name;
    std::uint64_t bytes = 0;
  };
  std::vector<Item> items;
  std::string next;  ///< Empty on the last page.
};

/// One connection to a place that keeps bytes by name, and knows nothing of what they mean.
///
/// A call takes a few round trips however many objects it is given, and may be repeated without
/// harm. It throws an Error whose message holds no secret; only Declined leaves the connection fit
/// for use. One thread at a time.
class Store {
 public:
  using Replies = std::vector<std::optional<std::string>>;

  virtual ~Store() = default;

  /// A reply for each name, which is empty if there is no such object. Throws Incomplete if only
  /// some can be read.
  virtual Replies get(std::span<const std::string> names, Deadline& deadline) = 0;
  /// Readers see an object's old bytes or its new ones.
  virtual void put(std::span<const Object> objects, Deadline& deadline) = 0;
  virtual void remove(std::span<const std::string> names, Deadline& deadline) = 0;
  /// The first page has an empty cursor. Nothing if this kind of store can't list.
  virtual std::optional<Page> list(const std::string& cursor, Deadline& deadline) = 0;

  /// Takes those that are free, and returns each one's holder. One that the store can't grant has
  /// none, and by default it can grant none.
  virtual Replies take(std::span<const Lease> leases, std::chrono::milliseconds /*term*/,
                       Deadline& /*deadline*/) {
    return Replies(leases.size());
  }
  /// Gives a new term to those that still have their holder. A term of zero ends them.
  virtual void renew(std::span<const Lease> /*leases*/, std::chrono::milliseconds /*term*/,
                     Deadline& /*deadline*/) {}
};

}  // namespace kjit::remote
