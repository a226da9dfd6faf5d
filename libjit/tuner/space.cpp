#include "tuner/space.h"

#include <kjit/error.h>

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "core/codec.h"

namespace kjit::tuner {
namespace {

[[noreturn]] void refuse(const auto&... why) { throw InvalidArgument(concat("tune: ", why...)); }

}  // namespace

Space::Space(const TuningTask& task) {
  if (task.space.empty()) refuse("the space has no parameters");
  for (const TuningTask::Axis& axis : task.space) add_axis(axis);
  std::size_t combinations = 1;
  for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) {
    axis->stride = combinations;
    combinations *= axis->values.size();
    if (combinations > most_combinations) refuse("the space has more than a million combinations");
  }
  for (Point point = 0; point < combinations; ++point) {
    if (!task.allows || task.allows(variant(point))) points_.push_back(point);
  }
  if (points_.empty()) refuse("the constraints allow none of the ", combinations, " combinations");
  default_ = first_like(task.default_variant);
}

void Space::add_axis(const TuningTask::Axis& given) {
  const std::string name = in_quotes(given.name);
  if (!is_identifier(given.name)) refuse("the parameter ", name, " is not an identifier");
  if (std::ranges::count(axes_, given.name, &Axis::name) > 0) refuse(name, " is given twice");
  if (given.values.empty()) refuse(name, " has no values");
  Axis axis{given.name, {}, true};
  std::set<std::string_view> seen;
  for (const Variant::Value& value : given.values) {
    if (!seen.insert(value.text).second) refuse(name, " has ", in_quotes(value.text), " twice");
    axis.values.push_back(value.text);
    axis.is_ordered = axis.is_ordered && to_number<std::int64_t>(value.text);
  }
  axes_.push_back(std::move(axis));
}

std::size_t Space::Axis::digit(const std::string& value) const {
  return static_cast<std::size_t>(std::ranges::find(values, value) - values.begin());
}

Point Space::first_like(const Variant& wanted) const {
  std::vector<Point> alike = points_;
  for (const auto& item : wanted.items()) {
    const auto axis = std::ranges::find(axes_, item.first, &Axis::name);
    if (axis == axes_.end()) {
      refuse("the default variant sets ", in_quotes(item.first), ", which is not in the space");
    }
    const std::size_t digit = axis->digit(item.second);
    std::erase_if(alike, [&](Point point) { return axis->digit(point) != digit; });
  }
  if (alike.empty()) {
    refuse("the default variant ", in_quotes(wanted.str()),
           " is outside the space, or breaks a constraint");
  }
  return alike.front();
}

Variant Space::variant(Point point) const {
  Variant variant;
  for (const Axis& axis : axes_) variant.set(axis.name, axis.values[axis.digit(point)]);
  return variant;
}

std::optional<Point> Space::point_of(const Variant& variant) const {
  std::size_t point = 0;
  for (const Axis& axis : axes_) {
    const auto item =
        std::ranges::find(variant.items(), axis.name, &Variant::Items::value_type::first);
    if (item == variant.items().end() || axis.digit(item->second) == axis.values.size()) {
      return std::nullopt;
    }
    point += axis.digit(item->second) * axis.stride;
  }
  if (!std::ranges::binary_search(points_, point)) return std::nullopt;
  return static_cast<Point>(point);
}

Digest Space::digest() const {
  Hasher hasher("space");
  for (const Axis& axis : axes_) hasher.add("axis", axis.name).add("values", encode(axis.values));
  return hasher.add("allowed", encode(points_)).add("default", default_).finish();
}

std::vector<double> Space::position(Point point) const {
  std::vector<double> position;
  position.reserve(axes_.size());
  for (const Axis& axis : axes_) {
    const std::size_t steps =
        axis.is_ordered ? std::max<std::size_t>(axis.values.size() - 1, 1) : 1;
    position.push_back(static_cast<double>(axis.digit(point)) / static_cast<double>(steps));
  }
  return position;
}

std::vector<Point> Space::neighbours(Point point) const {
  std::vector<Point> found;
  for (const Axis& axis : axes_) {
    const std::size_t first = point - axis.digit(point) * axis.stride;
    for (std::size_t digit = 0; digit < axis.values.size(); ++digit) {
      const auto other = static_cast<Point>(first + digit * axis.stride);
      if (other != point && std::ranges::binary_search(points_, other)) found.push_back(other);
    }
  }
  return found;
}

}  // namespace kjit::tuner

kjit::Variant kjit::TuningTask::first_variant() const {
  const tuner::Space all(*this);
  return all.variant(all.default_point());
}
