// The limits that docs/limits.md states.
#pragma once

#include <kjit/error.h>

#include <cstddef>

namespace kjit::limits {

inline constexpr std::size_t source_bytes = 64 << 20;  // Each header too.
inline constexpr std::size_t specialization_bytes = 64 << 10;
inline constexpr std::size_t entry_name_bytes = 64 << 10;
inline constexpr std::size_t log_bytes = 1 << 20;
inline constexpr std::size_t binary_bytes = 900 << 20;
inline constexpr std::size_t entries_per_key = 8;
inline constexpr std::size_t remote_object_bytes = 64 << 20;

[[noreturn]] inline void refuse_specialization() {
  throw InvalidArgument("specialization: its text is past the limit of 64 KiB");
}

}  // namespace kjit::limits
