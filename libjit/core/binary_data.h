// The inside of a Binary: a stored result, with the target and the request that it is for.
#pragma once

#include <kjit/binary.h>

#include <memory>
#include <optional>

#include "core/access.h"
#include "core/stored_result.h"

namespace kjit {

struct Binary::Data : StoredResult {
  Data(StoredResult result, Target built_for, std::optional<Request> request = std::nullopt)
      : StoredResult(std::move(result)), target(std::move(built_for)), recipe(std::move(request)) {}

  Target target;
  std::optional<Request> recipe;
};

using BinaryData = DataOf<Binary>;

inline const BinaryData& data_of(const Binary& binary) { return *Access::data(binary); }

/// For a result that was made as a BinaryData.
inline Binary as_binary(ResultPtr result) {
  return Access::make<Binary>(std::static_pointer_cast<const BinaryData>(std::move(result)));
}

}  // namespace kjit
