#include <kjit/error.h>
#include <kjit/tune.h>

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "tuner/misuse.h"

namespace kjit {

Variant::Variant(std::initializer_list<std::pair<std::string_view, Value>> values) {
  for (const auto& [name, value] : values) set(name, value);
}

Variant& Variant::set(std::string_view name, Value value) {
  const auto place = std::ranges::find_if(items_, [&](auto& item) { return item.first >= name; });
  if (place != items_.end() && place->first == name) {
    place->second = std::move(value.text);
  } else {
    items_.emplace(place, name, std::move(value.text));
  }
  return *this;
}

const std::string& Variant::text(std::string_view name) const {
  for (const auto& [known, value] : items_) {
    if (known == name) return value;
  }
  throw tuner::Misuse(concat("the variant ", in_quotes(str()), " has no ", in_quotes(name)));
}

std::int64_t Variant::operator[](std::string_view name) const {
  const std::string& value = text(name);
  if (const auto number = to_number<std::int64_t>(value)) return *number;
  if (value == "true" || value == "false") return value == "true" ? 1 : 0;
  throw tuner::Misuse(concat(name, " is ", in_quotes(value), ", which is not an integer"));
}

std::string Variant::str() const {
  return join(items_, ",", [](const auto& item) { return concat(item.first, '=', item.second); });
}

std::string_view name_of(Trial::Outcome outcome) {
  switch (outcome) {
    case Trial::Outcome::timed: return "timed";
    case Trial::Outcome::slow: return "slow";
    case Trial::Outcome::uncompilable: return "uncompilable";
    case Trial::Outcome::unlaunchable: return "unlaunchable";
    case Trial::Outcome::wrong: break;
  }
  return "wrong";
}

std::string problem_key(std::string_view kind, const std::vector<std::int64_t>& sizes) {
  const auto bucket = [](std::int64_t size) {
    if (size < 0) throw InvalidArgument(concat("problem_key: the size ", size, " is negative"));
    return size == 0 ? 0 : std::bit_ceil(static_cast<std::uint64_t>(size));
  };
  return concat(kind, kind.empty() || sizes.empty() ? "" : " ", join(sizes, "x", bucket));
}

}  // namespace kjit
