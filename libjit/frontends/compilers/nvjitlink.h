// nvJitLink, called with exactly what it is given.
#pragma once

#include <kjit/binary.h>

#include <span>

#include "frontends/invocation.h"
#include "os/shared_library.h"

namespace kjit::frontends {

struct LinkInput {
  Format format;  ///< A cubin, PTX or LTO IR.
  const std::string& name;
  const std::string& bytes;
};

/// The only output is a cubin. `library` is the path of nvJitLink.
Compilation link(const std::string& library, std::span<const LinkInput> inputs,
                 const std::vector<std::string>& options);

/// Each header of `call` is an input, whose name is its type's number, a space, and its own name.
/// The outputs are the library's answers, as verbatim_outputs.h names them.
Compilation link_verbatim(const os::SharedLibrary& library, const Invocation& call, bool completes);

}  // namespace kjit::frontends
