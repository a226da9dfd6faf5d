#include "base/hash.h"
#include "core/specialization_text.h"
#include "core/template_data.h"

// Everything that is in a key is in this file. Stored caches depend on it: see docs/format.md.
namespace kjit {

Template seal(TemplateData data) {
  data.source_digest = hash(data.source);
  Hasher content("template");
  content.add("stage", static_cast<std::uint64_t>(data.stage))
      .add("language", name_of(data.language()))
      .add("file", data.options.name)
      .add("source", data.source_digest)
      .add("entry", data.entry)
      .add("standard headers", data.options.standard_headers)
      .add("debug", data.options.debug);
  for (const std::string& name : data.names) content.add("name", name);
  for (const std::string& option : data.options.options) content.add("option", option);
  for (const auto& [name, text] : data.options.headers) {
    content.add("header", name).add("text", hash(text));
  }
  data.content = content.finish();
  data.identity =
      Hasher("identity").add("content", data.content).add("roots", encode(data.roots)).finish();
  return Access::make<Template>(std::make_shared<const TemplateData>(std::move(data)));
}

Key key_of(const Request& request) {
  return {Hasher("key")
              .add("template", data_of(request.source).content)
              .add("specialization", with_dtype_names(request.specialization.text()))
              .add("target", request.target.str())
              .finish()};
}

}  // namespace kjit
