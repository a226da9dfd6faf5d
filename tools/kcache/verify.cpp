#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "manifest.h"
#include "output.h"

namespace kcache {
namespace {

class Verify final : public Command {
  void declare(Arguments& arguments) override {
    cache_.declare(arguments);
    arguments.add("--repair", &repair_, "Remove what is damaged, and keep the rest");
    arguments.add("--against MANIFEST", &manifest_,
                  "Also fail unless it has every kernel of this manifest");
    arguments.add("-t,--target TARGET", &targets_,
                  "With --against: a target, instead of the manifest's");
  }

  int run() override {
    if (manifest_.empty() && !targets_.empty()) throw UsageError("--target needs --against");
    kjit::Cache cache = cache_.open();
    const kjit::Verification result = cache.verify(repair_);
    const bool is_sound = result.problems.empty() || repair_;
    const std::vector<std::string> missing =
        manifest_.empty() || !is_sound ? std::vector<std::string>{} : find_missing(cache);
    const bool ok = is_sound && missing.empty();
    if (json) {
      print({{"ok", ok},
             {"entries", result.entries},
             {"damaged", result.damaged},
             {"problems", result.problems},
             {"repaired", repair_ && !result.problems.empty()},
             {"missing", missing}});
      return ok ? 0 : 1;
    }
    for (const std::string& problem : result.problems) {
      std::cout << printable(problem, true) << '\n';
    }
    for (const std::string& kernel : missing) std::cout << "missing: " << printable(kernel) << '\n';
    std::cout << format_count(result.entries, "entry", "entries")
              << " checked: " << verdict(cache, result);
    if (!manifest_.empty() && is_sound) std::cout << ", " << missing.size() << " missing";
    std::cout << '\n';
    return ok ? 0 : 1;
  }

  std::string verdict(const kjit::Cache& cache, const kjit::Verification& result) const {
    if (result.problems.empty()) return "no damage";
    if (repair_) return "repaired, keeping " + std::to_string(cache.usage().entries);
    return cache.is_bundle() ? "it is damaged; export it again"
                             : "it is damaged; run `kcache verify --repair`";
  }

  /// Asks as an application would that has only this cache or bundle, and may not compile.
  std::vector<std::string> find_missing(const kjit::Cache& cache) const {
    kjit::Config config = kjit::Config::from_environment();
    config.compile = kjit::CompilePolicy::forbid;
    config.recompile = false;
    config.remote.url = "none";
    config.memory_only = cache.is_bundle();
    config.bundles.assign(cache.is_bundle() ? 1 : 0, cache.path());
    if (!cache.is_bundle()) config.cache_dir = cache.path();
    kjit::Engine engine(config);

    std::vector<std::string> missing;
    const Manifest manifest(manifest_, parse_targets(targets_));
    for (std::size_t i = 0; i < manifest.size(); ++i) {
      const kjit::Request request = manifest.at(i);
      const kjit::Explanation answer = engine.explain(request);
      if (!answer.hit) {
        missing.push_back(request.str() + ": " + joined(answer.reasons, "; and "));
      } else if (request.source.entry().empty() &&
                 lacks_entry(
                     engine.compile(request.source, request.specialization, request.target))) {
        missing.push_back(request.str() + ": " + lacks_entry_message);
      }
    }
    return missing;
  }

  CacheArgument cache_;
  std::string manifest_;
  std::vector<std::string> targets_;
  bool repair_ = false;
};

}  // namespace

std::unique_ptr<Command> make_verify() { return std::make_unique<Verify>(); }

}  // namespace kcache
