#include "core/template_data.h"

#include <algorithm>

#include "base/text.h"
#include "core/source_text.h"

namespace kjit {
namespace {

Recipe recipe_of(const TemplateData& source) {
  Recipe recipe{.language = source.language(),
                .file = source.options.name,
                .entry = source.entry,
                .names = source.names,
                .options = source.options.options,
                .standard_headers = source.options.standard_headers,
                .debug = source.options.debug,
                .source = source.source_digest,
                .include_dirs = static_cast<std::uint32_t>(source.roots.include_dirs.size())};
  for (const auto& [name, text] : source.options.headers) {
    recipe.headers.emplace_back(name, hash(text));
  }
  return recipe;
}

}  // namespace

Template finalize(TemplateData data) {
  data.source_digest = hash(data.source);
  data.content = content_of(recipe_of(data));
  data.identity =
      Hasher("identity").add("content", data.content).add("roots", encode(data.roots)).finish();
  return Access::make<Template>(std::make_shared<const TemplateData>(std::move(data)));
}

Recipe recipe_of(const Request& request, ActionKind kind) {
  Recipe recipe = recipe_of(data_of(request.source));
  recipe.kind = kind;
  recipe.specialization = request.specialization.str();
  return recipe;
}

Blobs texts_of(const Template& source) {
  const auto& data = Access::data(source);
  Blobs texts{{data->source_digest, Bytes(data, &data->source)}};
  for (const auto& [name, text] : data->options.headers) texts[hash(text)] = Bytes(data, &text);
  return texts;
}

Key key_of(const Request& request) {
  return key_of(data_of(request.source).content, request.specialization.text(),
                request.target.str());
}

bool uses_name(const Request& request, std::string_view name) {
  const TemplateData& source = data_of(request.source);
  const auto in_pair = [&](const auto& named) {
    return named.first == name || uses_name(named.second, name);
  };
  const auto in_option = [&](const std::string& option) { return contains(option, name); };
  return uses_name(source.source, name) || std::ranges::any_of(source.options.headers, in_pair) ||
         std::ranges::any_of(source.options.options, in_option) ||
         std::ranges::any_of(request.specialization.defines(), in_pair);
}

}  // namespace kjit
