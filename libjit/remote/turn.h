#pragma once

#include <memory>
#include <optional>
#include <string>

namespace kjit::remote {

/// The answer to a node that asks to compile a kernel.
struct Turn {
  /// Held until its last copy goes, and what was uploaded meanwhile has arrived.
  std::shared_ptr<void> lease{};
  /// Tells holders apart, if another node is compiling it.
  std::optional<std::string> rival{};
};

}  // namespace kjit::remote
