// The headers and names that only a program's host side can use.
#pragma once

#include <cstddef>
#include <string_view>

#include "frontends/host_code/tokens.h"

namespace kjit::frontends::host_code {

/// Whether this is a header of the C or C++ library, the system or a well-known host library. It
/// may have a stand-in all the same.
bool is_host_header(std::string_view name);

/// Whether the token at this place is a launch, an exception, or a name from such a library.
bool is_host_token(Tokens tokens, std::size_t at);

/// Whether it is the name in a call of a function that is no member.
bool is_call(Tokens tokens, std::size_t at);

}  // namespace kjit::frontends::host_code
