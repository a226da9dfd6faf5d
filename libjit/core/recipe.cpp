#include "core/recipe.h"

#include "base/hash.h"
#include "base/text.h"
#include "core/specialization_text.h"

// Everything that is in a key is in this file. Stored caches depend on it: see docs/format.md.
namespace kjit {

std::string Recipe::label() const { return names.empty() ? entry : join(names, "; "); }

Digest content_of(const Recipe& recipe) {
  Hasher content("template");
  content.add("stage", static_cast<std::uint64_t>(recipe.kind))
      .add("language", name_of(recipe.language))
      .add("file", recipe.file)
      .add("source", recipe.source)
      .add("entry", recipe.entry)
      .add("standard headers", recipe.standard_headers)
      .add("debug", recipe.debug);
  for (const std::string& name : recipe.names) content.add("name", name);
  for (const std::string& option : recipe.options) content.add("option", option);
  for (const auto& [name, text] : recipe.headers) content.add("header", name).add("text", text);
  return content.finish();
}

Key key_of(Digest content, std::string_view specialization, std::string_view target) {
  return {Hasher("key")
              .add("template", content)
              .add("specialization", with_dtype_names(specialization))
              .add("target", target)
              .finish()};
}

Key key_of(const Recipe& recipe, std::string_view target) {
  return key_of(content_of(recipe), recipe.specialization, target);
}

}  // namespace kjit
