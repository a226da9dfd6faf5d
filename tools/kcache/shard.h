// Divides a list of kernels among the ranks of a job.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace kcache {

struct Shard {
  /// Reads `I/N`. Throws kjit::InvalidArgument.
  static Shard parse(const std::string& text);
  /// From the variables of the launcher that started this process. Nothing if none did. Throws
  /// kjit::InvalidArgument.
  static std::optional<Shard> from_launcher();

  /// The places of this rank's items, in a list of `total`.
  std::vector<std::size_t> share_of(std::size_t total) const;
  /// The places of all the others. Each rank gets them in an order of its own, so that those that
  /// finish early don't all go for the same ones.
  std::vector<std::size_t> rest_of(std::size_t total) const;

  std::size_t rank = 0;
  std::size_t count = 1;
};

}  // namespace kcache
