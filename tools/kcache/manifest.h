// Expands a manifest into requests.
#pragma once

#include <kjit/kjit.h>

#include <memory>
#include <string>
#include <vector>

namespace kcache {

/// The requests that a manifest stands for, made one at a time. docs/prewarm.md gives its format.
/// Its memory is in proportion to the manifest's text, however many requests share a part of that.
class Manifest {
 public:
  static constexpr std::size_t most_requests = 1'000'000;

  /// `targets`, if any, replace the manifest's. Throws kjit::InvalidArgument with the file and
  /// line.
  Manifest(const std::string& path, const std::vector<kjit::Target>& targets);
  ~Manifest();

  std::size_t size() const;
  /// Neighbours differ in their template arguments first, so that they can be compiled together.
  kjit::Request at(std::size_t index) const;

 private:
  class Reader;
  std::unique_ptr<const Reader> reader_;
};

/// From `--target` options.
std::vector<kjit::Target> parse_targets(const std::vector<std::string>& names);

}  // namespace kcache
