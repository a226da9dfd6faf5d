#pragma once

#include <kjit/binary.h>

#include <memory>
#include <optional>
#include <string>

#include "core/access.h"
#include "core/dependency.h"
#include "core/interface.h"

namespace kjit {

using Bytes = std::shared_ptr<const std::string>;

struct Binary::Data {
  Key key;
  Target target;
  Origin origin;
  Bytes code;
  Digest code_digest;
  Interface interface;
  std::string log;
  std::string compiler;
  std::optional<Request> recipe;
  // As in its entry, for what is stored about it to depend on.
  Digest toolchain{};
  std::vector<Dependency> dependencies{};
  std::optional<Digest> toolchain_dependencies{};
};

using BinaryData = DataOf<Binary>;

inline const BinaryData& data_of(const Binary& binary) { return *Access::data(binary); }

inline Binary seal(BinaryData data) {
  return Access::make<Binary>(std::make_shared<const BinaryData>(std::move(data)));
}

}  // namespace kjit
