// The inside of a Template, and what the caches need to know about a request for one.
#pragma once

#include <kjit/binary.h>
#include <kjit/template.h>

#include <string>
#include <vector>

#include "core/access.h"
#include "core/blobs.h"
#include "core/dependency.h"
#include "core/recipe.h"

namespace kjit {

struct Template::Data {
  std::string source;
  std::string entry;
  /// A module's kernels. Empty for one `entry`, and for every kernel in the source.
  std::vector<std::string> names;
  TemplateOptions options;
  UserRoots roots;

  // Set by `finalize`.
  Digest source_digest;
  Digest content;   ///< The template's share of a key.
  Digest identity;  ///< The content and the roots: equal templates in this process.

  Language language() const { return options.language.value(); }
  /// The entry or the names, as a cache lists it.
  std::string label() const;
};

using TemplateData = DataOf<Template>;

inline const TemplateData& data_of(const Template& source) { return *Access::data(source); }

/// Computes the digests of data that is already normalized.
Template finalize(TemplateData data);

Recipe recipe_of(const Request& request, ActionKind kind = ActionKind::compile);
/// The texts that its recipes refer to.
Blobs texts_of(const Template& source);
Key key_of(const Request& request);

/// The memory tier's key. `scope` is the digest of a target, a device or a toolchain. The three
/// hashes are independent, so mixing them is as good as hashing them again, and far quicker.
inline Digest memory_key(const Template& source, const Specialization& specialization,
                         Digest scope) {
  const Digest text = hash(specialization.text());
  const Digest identity = data_of(source).identity;
  return {text.high ^ identity.high ^ scope.high, text.low ^ identity.low ^ scope.low};
}

/// Whether an identifier stands in a request's source, in-memory headers, options or defines.
bool uses_name(const Request& request, std::string_view name);

}  // namespace kjit
