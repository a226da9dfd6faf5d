#include <kjit/error.h>
#include <kjit/specialization.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "base/limits.h"
#include "base/text.h"
#include "core/dtypes.h"
#include "core/specialization_text.h"

// The text form is the representation: building appends to it, equality compares it, and the
// memory tier hashes it.
namespace kjit {
namespace {

using Digits = std::array<char, 24>;

/// Copying a fixed size takes one instruction.
using PaddedName = std::array<char, 16>;
constexpr auto padded_names = [] {
  std::array<PaddedName, all_dtypes.size()> names{};
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::ranges::copy(all_dtypes[i].name, names[i].begin());
  }
  return names;
}();

template <class T>
std::string_view digits_of(T number, Digits& digits) {
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

/// Removes and returns the first item of `rest`.
std::string_view take_item(std::string_view& rest) {
  const auto length = item_length(rest);
  if (!length) {
    throw InvalidArgument(concat("specialization: brackets or quotes don't balance in ",
                                 in_quotes(rest), "; put a comparison in parentheses"));
  }
  const std::string_view item = rest.substr(0, *length);
  rest.remove_prefix(std::min(rest.size(), *length + 1));
  return item;
}

void check_one_line(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
  if (std::ranges::any_of(text, is_control) || text.ends_with('\\')) {
    throw InvalidArgument(concat("specialization: ", in_quotes(text), " must be one line of text"));
  }
}

void check_argument(std::string_view text) {
  if (text.empty()) throw InvalidArgument("specialization: a template argument is empty");
  check_one_line(text);
  std::string_view rest = text;
  if (take_item(rest) != text || !define_name(text).empty()) {
    throw InvalidArgument(concat("specialization: ", in_quotes(text),
                                 " is not one template argument; use Specialization::parse"));
  }
}

/// Whether a define's text would be read back as the same text.
bool stands_unquoted(std::string_view text) {
  return item_length(text) == text.size() && trim(text) == text && !dtype_named(text) &&
         !text.starts_with('`') && !text.starts_with('[') && !text.starts_with('=');
}

}  // namespace

Shape::Shape(const std::int64_t* extents, std::size_t rank) : rank_(rank) {
  if (rank > max_rank) {
    throw InvalidArgument(concat("shape: ", rank, " dimensions are past the limit of ", max_rank));
  }
  for (std::size_t i = 0; i < rank; ++i) {
    if (extents[i] < 0) throw InvalidArgument(concat("shape: ", extents[i], " is negative"));
    extents_[i] = extents[i];
  }
}

[[gnu::flatten]] Specialization::Specialization(std::initializer_list<Value> arguments) {
  // Every memory hit starts here. Leading dtypes and numbers, the usual case, are written in place.
  char* end = inline_.data();
  const char* const last_start = inline_.data() + inline_.size() - sizeof(Digits) - 1;
  const Value* next = arguments.begin();
  for (; next != arguments.end() && end < last_start; ++next) {
    if (next->kind_ == Value::Kind::dtype && next->bits_ - 1 < padded_names.size()) {
      std::memcpy(end, padded_names[next->bits_ - 1].data(), sizeof(PaddedName));
      end += all_dtypes[next->bits_ - 1].name.size();
    } else if (next->kind_ == Value::Kind::signed_integer ||
               next->kind_ == Value::Kind::unsigned_integer) {
      if (next->bits_ > UINT32_MAX) break;
      end = std::to_chars(end, end + sizeof(Digits), static_cast<std::uint32_t>(next->bits_)).ptr;
    } else {
      break;
    }
    *end++ = ',';
  }
  size_ = arguments_size_ =
      static_cast<std::size_t>(std::max<std::ptrdiff_t>(end - inline_.data() - 1, 0));
  for (; next != arguments.end(); ++next) add(*next);
}

Specialization Specialization::parse(std::string_view text) {
  if (text.size() > 2 * limits::specialization_bytes) limits::refuse_specialization();
  Specialization result;
  std::map<std::string_view, std::string_view, std::greater<>> defines;
  for (std::string_view rest = trim(text); !rest.empty();) {
    const std::string_view item = trim(take_item(rest));
    if (const std::string_view name = define_name(item); name.empty()) {
      result.add(item);
    } else {
      defines[name] = trim(item.substr(item.find('=') + 1));
    }
  }
  // From the last name to the first, so that none has to search for its place.
  for (const auto& [name, value] : defines) {
    if (const auto verbatim = unquote_value(value)) {
      result.define(name, *verbatim);
    } else if (const auto dtype = dtype_named(value)) {
      result.define(name, *dtype);
    } else if (const auto shape = value.starts_with('[') ? shape_from(value) : std::nullopt) {
      result.define(name, *shape);
    } else {
      result.define(name, value);
    }
  }
  return result;
}

[[gnu::noinline]] Specialization& Specialization::add(Value argument) {
  if (argument.kind_ == Value::Kind::text) {
    const auto item = trim({static_cast<const char*>(argument.data_), argument.bits_});
    if (item.size() > limits::specialization_bytes) limits::refuse_specialization();
    // An alias stays as it is spelled, since the source may have its own meaning for it.
    if (const auto dtype = dtype_like(item); dtype && !is_dtype_alias(item)) return add(*dtype);
    if (const auto shape = shape_from(item)) return add(*shape);
    check_argument(item);
    argument = item;
  }
  check_room(argument, size_ + (size_ != 0 ? 1 : 0));
  const std::size_t at = arguments_size_;
  const bool first = at == 0;
  if (size_ != 0) replace(at, 0, ",");
  arguments_size_ = insert_value(first ? 0 : at + 1, argument);
  return *this;
}

Specialization& Specialization::define(std::string_view name, Value value) {
  if (!is_identifier(name)) {
    throw InvalidArgument(concat("define: ", in_quotes(name), " is not a macro name"));
  }
  std::string quoted;
  if (value.kind_ == Value::Kind::text) {
    const std::string_view verbatim(static_cast<const char*>(value.data_), value.bits_);
    if (const auto dtype = framework_dtype(verbatim)) return define(name, *dtype);
    check_one_line(verbatim);
    if (!stands_unquoted(verbatim)) value = quoted = quote_value(verbatim);
  }

  std::string_view rest = text().substr(std::min(size_, arguments_size_ + (arguments_size_ != 0)));
  while (!rest.empty() && define_name(rest) < name) take_item(rest);
  std::size_t at = size_ - rest.size();
  const std::size_t replaced = define_name(rest) == name ? take_item(rest).size() : 0;
  const bool needs_comma = replaced == 0 && size_ != 0;
  check_room(value, size_ - replaced + (needs_comma ? 1 : 0) + name.size() + 1);

  if (replaced != 0) replace(at, replaced, "");
  if (needs_comma) replace(at == size_ ? at++ : at, 0, ",");
  replace(at, 0, name);
  replace(at + name.size(), 0, "=");
  insert_value(at + name.size() + 1, value);
  return *this;
}

bool Specialization::equals(const Specialization& other) const {
  return text() == other.text() || with_dtype_names(text()) == with_dtype_names(other.text());
}

std::vector<std::string> Specialization::arguments() const {
  std::vector<std::string> items;
  for (auto rest = text().substr(0, arguments_size_); !rest.empty();) {
    items.emplace_back(take_item(rest));
  }
  return items;
}

std::vector<std::pair<std::string, std::string>> Specialization::defines() const {
  std::vector<std::pair<std::string, std::string>> items;
  for (auto rest = text(); !rest.empty();) {
    const std::string_view item = take_item(rest);
    const std::string_view name = define_name(item);
    if (!name.empty()) items.emplace_back(name, item.substr(name.size() + 1));
  }
  return items;
}

/// `size` is that of the new text without the value. This comes before anything changes, so that a
/// refused value leaves no trace.
inline void Specialization::check_room(Value value, std::size_t size) const {
  constexpr std::size_t longest_shape = Shape::max_rank * sizeof(Digits);
  if (value.kind_ == Value::Kind::text) {
    size += value.bits_;
  } else if (value.kind_ == Value::Kind::dtype) {
    size += name_of(static_cast<DType>(value.bits_)).size();
  } else if (size + longest_shape > limits::specialization_bytes) {
    size += Specialization().insert_value(0, value);
  }
  if (size > limits::specialization_bytes) limits::refuse_specialization();
}

/// Returns the position after the value.
std::size_t Specialization::insert_value(std::size_t at, Value value) {
  Digits digits;
  std::string_view item;
  switch (value.kind_) {
    case Value::Kind::shape: return insert_shape(at, *static_cast<const Shape*>(value.data_));
    case Value::Kind::dtype: item = name_of(static_cast<DType>(value.bits_)); break;
    case Value::Kind::boolean: item = value.bits_ != 0 ? "true" : "false"; break;
    case Value::Kind::unsigned_integer: item = digits_of(value.bits_, digits); break;
    case Value::Kind::signed_integer:
      item = digits_of(static_cast<std::int64_t>(value.bits_), digits);
      break;
    case Value::Kind::text: item = {static_cast<const char*>(value.data_), value.bits_}; break;
  }
  replace(at, 0, item);
  return at + item.size();
}

std::size_t Specialization::insert_shape(std::size_t at, const Shape& shape) {
  replace(at++, 0, "[]");
  for (const std::int64_t& extent : shape) {
    if (&extent != shape.begin()) replace(at++, 0, ",");
    at = insert_value(at, extent);
  }
  return at + 1;
}

inline void Specialization::replace(std::size_t at, std::size_t count, std::string_view with) {
  const std::size_t size = size_ - count + with.size();
  if (size <= inline_.size() && size_ <= inline_.size()) [[likely]] {
    char* const place = inline_.data() + at;
    if (at + count != size_) std::memmove(place + with.size(), place + count, size_ - at - count);
    std::ranges::copy(with, place);
  } else {
    if (size_ <= inline_.size()) heap_.assign(inline_.data(), size_);
    heap_.replace(at, count, with);
    if (size <= inline_.size()) heap_.copy(inline_.data(), size);
  }
  size_ = size;
}

}  // namespace kjit
