#include "core/stored_result.h"

#include "base/text.h"

namespace kjit {
namespace {

constexpr std::uint8_t packing_version = 1;

using NamedBytes = std::vector<std::pair<std::string, std::string>>;

}  // namespace

std::string pack(std::span<const Output> outputs) {
  Encoder packed;
  packed(packing_version, outputs.size());
  for (const Output& output : outputs) packed(output.name, *output.bytes);
  return packed.take();
}

bool StoredResult::is_readable() const {
  return metadata.format != Format::outputs || code->starts_with(char{packing_version});
}

NamedBytes StoredResult::outputs() const {
  return decode<std::pair<std::uint8_t, NamedBytes>>(*code).second;
}

std::string StoredResult::output(std::string_view name) const {
  for (auto& [its_name, bytes] : outputs()) {
    if (its_name == name) return std::move(bytes);
  }
  throw Malformed(concat("the entry ", key.str(), " has no output named ", in_quotes(name)));
}

}  // namespace kjit
