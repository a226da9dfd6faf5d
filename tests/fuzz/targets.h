#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string_view>

/// Each target gives any bytes to a parser and checks what comes back. It catches only the errors
/// that the parser promises, so that anything it throws is a finding.
namespace fuzz {

void targets(std::string_view input);
void devices(std::string_view input);
void specializations(std::string_view input);
/// Sizes, durations, dtypes, URLs and source text.
void settings(std::string_view input);
/// The input is a record without its checksum.
void entries(std::string_view input);
void tunings(std::string_view input);
void messages(std::string_view input);
void cubin(std::string_view input);
void hsaco(std::string_view input);
void ptx(std::string_view input);
void spirv(std::string_view input);

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
};

inline constexpr auto all_targets = std::to_array<Target>({
    {"targets", targets},
    {"devices", devices},
    {"specializations", specializations},
    {"settings", settings},
    {"entries", entries},
    {"tunings", tunings},
    {"messages", messages},
    {"cubin", cubin},
    {"hsaco", hsaco},
    {"ptx", ptx},
    {"spirv", spirv},
});

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

/// What `parse` returns, or nothing if it throws a `Refusal`.
template <class Refusal>
auto accepted(const auto& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

}  // namespace fuzz
