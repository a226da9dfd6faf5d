#pragma once

#include <kjit/kjit.h>

#include <string>
#include <utility>
#include <vector>

namespace kcache {

/// The requests that a manifest stands for, made one at a time. docs/prewarm.md gives its format.
class Manifest {
 public:
  static constexpr std::size_t most_requests = 1'000'000;

  /// `targets`, if any, replace the manifest's. Throws kjit::InvalidArgument with the file and
  /// line.
  Manifest(const std::string& path, const std::vector<kjit::Target>& targets);

  std::size_t size() const { return size_; }
  /// Neighbours differ in their template arguments first, so that they can be compiled together.
  kjit::Request at(std::size_t index) const;

  using Choices = std::vector<std::string>;
  /// Every combination of one value from each list.
  struct Product {
    kjit::Template source;
    std::vector<kjit::Target> targets;
    kjit::Specialization base{};  ///< What they are added to.
    std::vector<Choices> arguments;
    std::vector<std::pair<std::string, Choices>> defines;
    std::size_t first = 0;  ///< The index of its first request.
  };

 private:
  std::vector<Product> products_;
  std::size_t size_ = 0;
};

/// From `--target` options.
std::vector<kjit::Target> parse_targets(const std::vector<std::string>& names);

}  // namespace kcache
