// The producer of kernels from templates, which is what most actions are.
#pragma once

#include <kjit/engine.h>

#include <climits>
#include <memory>
#include <span>
#include <vector>

#include "actions/read_ahead.h"
#include "actions/submission.h"
#include "core/binary_data.h"
#include "producers/compilers.h"
#include "producers/respecialization_warning.h"

namespace kjit::producers {

/// An engine's compiles of templates. Safe to share between threads.
class TemplateCompiler {
 public:
  TemplateCompiler(const Config& config, const Log& log, cache::LocalCache& local,
                   actions::ActionCache& cache, Compilers& compilers,
                   actions::ReadAhead& read_ahead)
      : config_(config),
        log_(log),
        local_(local),
        cache_(cache),
        compilers_(compilers),
        read_ahead_(read_ahead),
        respecialization_(log) {}

  Binary compile(Request request);
  /// Requests that differ only in their template arguments are compiled as one program, where that
  /// keeps their meaning. `as_binary` takes the results.
  std::unique_ptr<actions::Submission> submit(std::vector<Request> requests);
  /// Looks a request up without compiling or counting it.
  Explanation explain(const Request& request, bool with_reasons);

 private:
  friend class TemplateCompile;

  const Config& config_;
  const Log& log_;
  cache::LocalCache& local_;
  actions::ActionCache& cache_;
  Compilers& compilers_;
  actions::ReadAhead& read_ahead_;
  RespecializationWarning respecialization_;
};

/// One request's action. `as_binary` takes its result.
class TemplateCompile final : public actions::Action {
 public:
  TemplateCompile(TemplateCompiler& owner, Request request);
  /// For an OpenCL driver that takes only source, and so is the template's compiler.
  TemplateCompile(TemplateCompiler& owner, Request request, ToolchainPtr driver);

  /// Without this, it is the first installed compiler that knows the target.
  void use(ToolchainPtr toolchain);
  /// Turns down stored code that needs a newer CUDA driver than this.
  void set_driver_version(int version) { driver_version_ = version; }

  /// If its miss starts a read-ahead, this is done with each result for the same target.
  actions::ReadAhead::FollowUp follow_up;

  std::string name() const override { return request_.str(); }
  actions::Inputs inputs() const override;
  const UserRoots& roots() const override { return data_of(request_.source).roots; }
  const Tool* tool() override;
  void prepare(const actions::RequestContext& context) override;
  actions::Result produce(const actions::RequestContext& context) override;
  bool matches(const cache::Entry& entry) override;
  bool accepts(const StoredResult& result) override;
  void explain(const cache::Entry& entry, std::vector<std::string>& reasons) const override;
  ResultPtr publish(StoredResult result) override;

  /// Compiles requests that differ only in their template arguments as one program. Empty if that
  /// would not give each what it gets alone.
  static std::vector<actions::Result> produce_together(std::span<TemplateCompile* const> compiles,
                                                       const actions::RequestContext& context);

 private:
  void read_ahead();
  PchFolder pch_folder() const;
  std::string condition_for(const std::string& program) const;
  std::string replaced_program(const cache::Entry& entry) const;
  bool may_use_name(const cache::Entry& entry, std::string_view name) const;

  TemplateCompiler& owner_;
  const Request request_;
  const ActionKind kind_ = ActionKind::compile;
  std::optional<ToolchainPtr> toolchain_;  ///< Empty until it is first needed.
  bool is_toolchain_chosen_ = false;
  int driver_version_ = INT_MAX;
  /// Whether the recipe keeps aliases of dtypes as they were typed.
  bool keeps_aliases_ = true;
};

}  // namespace kjit::producers
