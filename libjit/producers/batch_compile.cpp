#include "producers/batch_compile.h"

#include "frontends/jobs.h"
#include "producers/template_compile.h"

namespace kjit::producers {
namespace {

/// Equal for requests that can be one program.
Digest group_of(const Request& request) {
  return Hasher("batch")
      .add("template", data_of(request.source).identity)
      .add("defines", encode(request.specialization.defines()))
      .add("headers", encode(frontends::argument_headers(request)))
      .add("target", request.target.str())
      .finish();
}

/// Whether `__device__` or `__constant__` is followed by something that is not a function. A batch
/// with variables is wasted work, since its requests would share them.
bool may_have_variables(std::string_view source) {
  for (std::size_t at = source.find("__device__"); at != source.npos;
       at = source.find("__device__", at + 1)) {
    const std::size_t next = source.find_first_of("(=[;", at);
    if (next != source.npos && source[next] != '(') return true;
  }
  return contains(source, "__constant__");
}

class BatchCompile final : public actions::BatchProducer {
 public:
  using BatchProducer::BatchProducer;

  std::vector<actions::Result> produce(std::span<actions::Action* const> all,
                                       const actions::RequestContext& context) override {
    std::vector<TemplateCompile*> compiles;
    for (actions::Action* one : all) compiles.push_back(static_cast<TemplateCompile*>(one));
    return TemplateCompile::produce_together(compiles, context);
  }

  /// Each kernel of a SPIR-V batch gets code, and so variables, of its own.
  bool rules_out_batching(const StoredResult& result) const override {
    return result.metadata.has_state && result.metadata.format != Format::spirv;
  }
};

}  // namespace

std::shared_ptr<actions::BatchProducer> BatchGrouper::producer_for(const Request& request) {
  if (!frontends::can_share_compile(request)) return nullptr;
  auto& producer = producers_[group_of(request)];
  if (!producer) {
    producer = std::make_shared<BatchCompile>(may_have_variables(request.source.source()));
  }
  return producer;
}

}  // namespace kjit::producers
