// Arithmetic on shapes. What takes an operation's name throws InvalidArgument under it.
#pragma once

#include <kjit/array/array.h>

#include <bitset>
#include <string_view>

namespace kjit::runtime {

inline constexpr std::size_t max_rank = 16;
using AxisSet = std::bitset<max_rank>;

/// The number of elements, if an array can have this shape.
std::int64_t checked_size(std::string_view operation, const Extents& shape, DType dtype);
/// Of a shape that was checked.
std::int64_t size_of(const Extents& shape);
using kjit::size_of;

Extents row_major_strides(const Extents& shape);
/// `list`, with the item at `axis` replaced by several.
Extents spliced(Extents list, std::size_t axis, const Extents& with);

/// Widens `shape` to take in `other`.
void broadcast(std::string_view operation, Extents& shape, const Extents& other);
void check_broadcasts_to(std::string_view operation, const Extents& from, const Extents& to);

std::size_t checked_axis(std::string_view operation, std::int64_t axis, const Extents& shape);
/// Refuses an axis that comes twice.
AxisSet checked_axes(std::string_view operation, const Extents& axes, const Extents& shape);

}  // namespace kjit::runtime
