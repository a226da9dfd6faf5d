#pragma once

#include <string>
#include <string_view>

namespace kjit {

/// Source as compilers want it, however it was saved: UTF-8 without a BOM, with LF line ends and a
/// final one. Text that is not UTF-8 is read as Latin-1. Throws InvalidArgument, naming the file,
/// for UTF-16, binary data and text past the size limit.
std::string normalize_source(std::string_view bytes, std::string_view name);

/// Whether an identifier stands in source text, other than in comments and strings.
bool uses_name(std::string_view text, std::string_view name);

}  // namespace kjit
