// nvJitLink, called with exactly what it is given.
#pragma once

#include <kjit/binary.h>

#include <span>

#include "frontends/invocation.h"

namespace kjit::frontends {

struct LinkInput {
  Format format;  ///< A cubin, PTX or LTO IR.
  const std::string& name;
  const std::string& bytes;
};

/// The only output is a cubin. `library` is the path of nvJitLink.
Compilation link(const std::string& library, std::span<const LinkInput> inputs,
                 const std::vector<std::string>& options);

}  // namespace kjit::frontends
