// Whether a compile may have expanded `__FILE__`. An optimizer can leave no trace of the string.
#pragma once

#include <string_view>
#include <vector>

namespace kjit::verbatim {

/// Whether one of `texts` uses `__FILE__` or its like, itself or through macros that it or
/// `headers` define. Conditions are not evaluated, so every definition of a name counts.
bool reaches_file_macro(const std::vector<std::string_view>& texts,
                        const std::vector<std::string_view>& headers);

/// Whether a header has `__FILE__` with no `__LINE__` nearby. With one, it is for a message.
bool computes_with_file_name(std::string_view header);

}  // namespace kjit::verbatim
