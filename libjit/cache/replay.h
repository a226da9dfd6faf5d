// Turns a stored entry back into the request that made it, so that it can be built again.
#pragma once

#include <kjit/binary.h>

#include <functional>
#include <optional>

#include "cache/entry.h"
#include "core/template_data.h"

namespace kjit::cache {

/// The files that an entry read, of which the same paths name one file as when it was built.
std::vector<HeaderText> frozen_files(const Entry& entry,
                                     const std::function<std::string(Digest)>& text_of);

/// The request has its headers frozen as they were. Nothing if a text is missing, or the entry is
/// not a template's compile.
std::optional<Request> replay(const Entry& entry, const std::function<Bytes(Digest)>& read_blob);

/// A recipe's template, without its roots or digests.
TemplateData template_of(const Recipe& recipe, const std::function<std::string(Digest)>& text);

}  // namespace kjit::cache
