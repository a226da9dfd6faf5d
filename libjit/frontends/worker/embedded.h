// kjit's own kernel headers, which the build puts into the workers.
#pragma once

#include <span>
#include <string_view>

namespace kjit::frontends {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

/// The files of frontends/headers/, by their paths there.
std::span<const EmbeddedFile> embedded_headers();

}  // namespace kjit::frontends
