// Keeps the objects that a read got, when it could not get them all.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "remote/stores/store.h"

namespace kjit::remote {

/// The store answered for some names, and failed for others.
class Incomplete : public CacheError {
 public:
  Incomplete(const std::string& cause, Store::Replies got, std::vector<std::size_t> missing)
      : CacheError(cause), replies(std::move(got)), failed(std::move(missing)) {}

  Store::Replies replies;
  std::vector<std::size_t> failed;  ///< Places in `replies`.
};

/// The outcome of a read, name by name. Threads may fill different places at once.
class PartialReplies {
 public:
  explicit PartialReplies(std::size_t count) : replies_(count), errors_(count) {}

  /// `read` gives the object, or throws Error. Returns the object's size.
  std::size_t fill(std::size_t place, const auto& read) try {
    replies_[place] = read();
    return replies_[place] ? replies_[place]->size() : 0;
  } catch (const Error&) {
    errors_[place] = std::current_exception();
    return 0;
  }

  /// Throws Incomplete if some failed, and the first error if all did.
  Store::Replies finish() {
    std::vector<std::size_t> failed;
    for (std::size_t i = 0; i < errors_.size(); ++i) {
      if (errors_[i]) failed.push_back(i);
    }
    if (failed.empty()) return std::move(replies_);
    try {
      std::rethrow_exception(errors_[failed[0]]);
    } catch (const Error& error) {
      if (failed.size() == replies_.size()) throw;
      throw Incomplete(error.what(), std::move(replies_), std::move(failed));
    }
  }

 private:
  Store::Replies replies_;
  std::vector<std::exception_ptr> errors_;
};

}  // namespace kjit::remote
