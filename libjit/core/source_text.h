// Prepares source text for compilers, and searches it for names.
#pragma once

#include <string>
#include <string_view>

namespace kjit {

/// Source as compilers want it, however it was saved: UTF-8 without a BOM, with LF line ends and a
/// final one. A byte outside UTF-8 stands for the character of its number, which clang takes where
/// it would refuse the byte. Keys hash this text, so the rule is part of the stored format. Throws
/// InvalidArgument, naming the file, for a zero byte and for text past the size limit.
std::string normalize_source(std::string_view bytes, std::string_view name);

/// Whether an identifier stands in source text, other than in comments and strings.
bool uses_name(std::string_view text, std::string_view name);

}  // namespace kjit
