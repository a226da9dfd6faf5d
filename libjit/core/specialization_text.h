// The grammar of a specialization's text form: items separated by commas, outside brackets and
// quotes. An item is a template argument or NAME=VALUE. Backticks hold a value that would
// otherwise be read as something else, and a doubled one stands for itself.
#pragma once

#include <kjit/specialization.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjit {

/// The length of the first item, or nothing if its brackets or quotes don't balance.
std::optional<std::size_t> item_length(std::string_view text);

/// The NAME of an item of the form NAME=VALUE, or else empty.
std::string_view define_name(std::string_view item);

/// Reads `[2,3]` or `2x3`.
std::optional<Shape> shape_from(std::string_view item);

/// The template arguments that are aliases of dtypes, such as `FP32`.
std::vector<std::string_view> dtype_aliases_in(std::string_view text);
/// With each of those replaced by its dtype's name.
std::string with_dtype_names(std::string_view text);

/// The dtypes' names that stand inside template arguments, as in `act<float16>`, unqualified.
std::vector<std::string_view> nested_dtype_names(std::string_view argument);

std::string quote_value(std::string_view value);
/// What is between the backticks, or nothing if `value` has none around it.
std::optional<std::string> unquote_value(std::string_view value);

}  // namespace kjit
