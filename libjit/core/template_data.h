#pragma once

#include <kjit/binary.h>
#include <kjit/template.h>

#include <string>
#include <vector>

#include "core/access.h"
#include "core/dependency.h"

namespace kjit {

/// What a worker makes of a template's source. Users' templates are all `compile`; the others
/// let links and OpenCL's device builds share the pipeline and its caches. The last two are made in
/// the host's process, and share only the caches. The numbers are stored.
enum class Stage {
  compile,
  link,
  device_from_source,
  device_from_spirv,
  device_from_spir,
  tuning,
  generation,
};

constexpr bool is_device_build(Stage stage) {
  return stage >= Stage::device_from_source && stage <= Stage::device_from_spir;
}

struct Template::Data {
  Stage stage = Stage::compile;
  std::string source;
  std::string entry;
  /// A module's kernels. Empty for one `entry`, and for every kernel in the source.
  std::vector<std::string> names;
  TemplateOptions options;
  UserRoots roots;

  // Set by `seal`.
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
Template seal(TemplateData data);

Key key_of(const Request& request);

/// Whether an identifier stands in a request's source, in-memory headers, options or defines.
bool uses_name(const Request& request, std::string_view name);

}  // namespace kjit
