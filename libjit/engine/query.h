#pragma once

#include <climits>
#include <memory>
#include <optional>

#include "base/hash.h"
#include "core/template_data.h"
#include "frontends/toolchain.h"

namespace kjit::engine {

using ToolchainPtr = std::shared_ptr<const frontends::Toolchain>;

/// A request on its way through the pipeline.
struct Query {
  explicit Query(const Request& asked, ToolchainPtr compiler = nullptr)
      : request(asked), key(key_of(asked)), toolchain(std::move(compiler)) {}

  const Request& request;
  Key key;
  ToolchainPtr toolchain;  ///< Null if none is installed.
  int driver_version = INT_MAX;
  /// Code that a driver has refused, and that must not be served again.
  std::optional<Digest> refused;
  /// For a target that is second best: it is worth having only where nothing would be compiled.
  bool only_lenient_tiers = false;

  const TemplateData& source() const { return data_of(request.source); }
  /// What a key leaves out: where the headers are, and how dtypes are spelled.
  Digest identity() const {
    return Hasher("request")
        .add("template", source().identity)
        .add("specialization", request.specialization.text())
        .finish();
  }
  bool is_built_by(Digest identity) const { return toolchain && toolchain->identity == identity; }
  bool accepts(Digest code, const Interface& interface) const {
    return code != refused && interface.min_driver <= driver_version;
  }
};

/// The memory tier's key. `place` is a target's digest or a device's. The three hashes are
/// independent, so mixing them is as good as hashing them again, and far quicker.
inline Digest memory_key(const Template& source, const Specialization& specialization,
                         Digest place) {
  const Digest text = hash(specialization.text());
  const Digest identity = data_of(source).identity;
  return {text.high ^ identity.high ^ place.high, text.low ^ identity.low ^ place.low};
}

/// Device builds share one target, so their toolchain is what places them.
inline Digest memory_key(const Query& query) {
  return memory_key(query.request.source, query.request.specialization,
                    is_device_build(query.source().stage) ? query.toolchain->identity
                                                          : Access::digest(query.request.target));
}

}  // namespace kjit::engine
