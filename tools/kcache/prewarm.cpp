#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "command.h"
#include "manifest.h"
#include "output.h"
#include "progress.h"
#include "remote/interface/fleet.h"
#include "replay.h"
#include "run/interface/run.h"
#include "shard.h"

namespace kcache {
namespace {

using namespace std::chrono_literals;
using Rebuilt = kjit::run::StoredCalls::Rebuilt;

Shard read_shard(const std::string& text) {
  if (text != "auto") return Shard::parse(text);
  if (const auto shard = Shard::from_launcher()) return *shard;
  warn("--shard auto: no scheduler has given this process a rank, so it does all the work");
  return {};
}

class Prewarm final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("MANIFEST", &manifest_, "A TOML file that lists the kernels");
    arguments.add("--from BUNDLE", &from_, "Instead, the recipes in this cache folder or bundle");
    arguments.add("-t,--target TARGET", &targets_,
                  "A target, instead of the manifest's or the recipes' own");
    arguments.add("-j,--jobs N", &jobs_,
                  "Compiles at once; by default, what the cores and memory allow");
    arguments.add("--shard I/N", &shard_text_,
                  "Only this share, from 1/N to N/N; auto takes it from the scheduler");
    arguments.add("-n,--dry-run", &dry_run_, "Only list what would be compiled");
  }

  int run() override {
    if (manifest_.empty() == from_.empty()) {
      throw UsageError("prewarm needs a MANIFEST or --from, and not both");
    }
    if (!shard_text_.empty()) shard_ = parsed("--shard", shard_text_, read_shard);
    const std::vector<kjit::Target> targets = parse_targets(targets_);
    kjit::Config config = kjit::Config::from_environment();
    if (!jobs_.empty()) config.max_compiles = parsed("--jobs", jobs_, parse_positive);
    config.max_memory_entries = slice_size;
    config.log = [this](kjit::LogLevel, std::string_view message) { display_.warn(message); };

    const auto go = [&](const auto& requests) {
      const std::vector<std::size_t> indices = shard_.share_of(requests.size());
      done_.total = done_.failed + indices.size() + call_indices_.size();
      return dry_run_ ? list(config, requests, indices) : prewarm(config, requests, indices);
    };
    if (from_.empty()) return go(Manifest(manifest_, targets));
    call_indices_ = shard_.share_of(calls_.emplace(from_, targets).size());
    skipped_ = calls_->skipped();
    const Replay replay(from_, targets);
    for (const auto& [request, cause] : replay.refusals) note_failure(request, cause);
    done_.failed = replay.refusals.size();
    return go(replay);
  }

  /// Rebuilds the compiles that `kcache run` stored, and reports those that can't be.
  void rebuild_calls(const kjit::Config& config,
                     const std::function<void(const Rebuilt&)>& on_done) {
    if (!calls_) return;
    calls_->rebuild(config, call_indices_, [&](const Rebuilt& call) {
      if (call.status == Rebuilt::Status::skipped) {
        ++skipped_[call.cause];
        --done_.total;
      } else {
        on_done(call);
      }
      return !is_interrupted();
    });
    for (const auto& [cause, count] : skipped_) {
      display_.warn("skipping " + format_count(count, "compile", "compiles") +
                    " of another program: " + (count == 1 ? "it " : "each ") + cause);
    }
  }

  void count_call(const Rebuilt& call) {
    if (call.status == Rebuilt::Status::compiled) {
      ++done_.compiled;
    } else if (call.status == Rebuilt::Status::cached) {
      ++done_.cached;
    } else {
      ++done_.failed;
      note_failure(call.name, call.cause);
    }
    display_.update(done_);
  }

  int list(const kjit::Config& config, const auto& requests,
           const std::vector<std::size_t>& indices) {
    kjit::Engine engine(config);
    std::vector<std::string> missing;
    std::size_t cached = 0;
    const auto note = [&](bool is_cached, const auto& name) {
      if (is_cached) {
        ++cached;
      } else if (json) {
        missing.push_back(name());
      } else {
        std::cout << printable(name()) << '\n';
      }
    };
    for (const std::size_t index : indices) {
      const kjit::Request request = requests.at(index);
      note(engine.contains(request), [&] { return request.str(); });
    }
    kjit::Config looking = config;
    looking.compile = kjit::CompilePolicy::forbid;
    rebuild_calls(looking, [&](const Rebuilt& call) {
      note(call.status == Rebuilt::Status::cached, [&] { return call.name; });
    });
    if (json) {
      print({{"compiled", 0},
             {"cached", cached},
             {"failed", done_.failed},
             {"would_compile", missing}});
    } else {
      std::cout << done_.total - done_.failed - cached << " to compile, " << cached << " cached\n";
    }
    return done_.failed == 0 ? 0 : 1;
  }

  int prewarm(const kjit::Config& config, const auto& requests,
              const std::vector<std::size_t>& indices) {
    catch_interruptions();
    const auto start = std::chrono::steady_clock::now();
    std::optional<kjit::Engine> engine(config);
    build(*engine, requests, indices, is_interrupted);
    if (!is_interrupted()) rebuild_calls(config, [&](const Rebuilt& call) { count_call(call); });
    const std::size_t taken_over = take_over(*engine, requests);
    const kjit::Stats stats = engine->stats();
    engine.reset();
    display_.clear();
    const std::size_t left = done_.total - done_.compiled - done_.cached - done_.failed;
    if (left > 0) {
      display_.warn("interrupted with " + std::to_string(left) + " left; run it again to go on");
    }
    const bool had_to_store = !config.memory_only && done_.compiled + stats.remote_hits > 0;
    const std::size_t not_kept = had_to_store ? count_not_kept(config, requests) : 0;
    if (stats.evictions > 0) {
      display_.warn("the cache is full and has evicted entries; raise KJIT_CACHE_MAX_SIZE");
    }
    if (not_kept > 0) {
      display_.warn("the cache could not keep " + format_count(not_kept, "kernel", "kernels") +
                    " of these; an application would have to build them again");
    }
    if (json) {
      print({{"compiled", done_.compiled},
             {"cached", done_.cached},
             {"failed", done_.failed},
             {"left", left},
             {"taken_over", taken_over},
             {"not_kept", not_kept},
             {"failures", failures_}});
    } else {
      for (const Json& failure : failures_) {
        std::cout << "failed: " << printable(failure["request"].get<std::string>()) << '\n';
      }
      std::cout << done_.compiled << " compiled"
                << (taken_over > 0 ? " (" + std::to_string(taken_over) + " for other ranks), "
                                   : ", ")
                << done_.cached << " cached, " << done_.failed << " failed, "
                << (not_kept > 0 ? std::to_string(not_kept) + " not kept, " : "") << "in "
                << format_duration(std::chrono::steady_clock::now() - start) << '\n';
    }
    return done_.failed + left + not_kept == 0 ? 0 : 1;
  }

  /// A slice at a time, so that a million requests need little memory.
  void build(kjit::Engine& engine, const auto& requests, std::span<const std::size_t> indices,
             const std::function<bool()>& must_stop) {
    while (!indices.empty() && !must_stop()) {
      std::vector<kjit::Request> slice;
      std::set<const std::string*> sources;
      std::size_t bytes = 0;
      while (slice.size() < std::min(slice_size, indices.size()) && bytes < slice_bytes) {
        const kjit::Request& request = slice.emplace_back(requests.at(indices[slice.size()]));
        bytes += request.specialization.text().size();
        if (const std::string& text = request.source.source(); sources.insert(&text).second) {
          bytes += text.size();
        }
      }
      build_slice(engine, slice, indices, must_stop);
      indices = indices.subspan(slice.size());
      if (bytes >= slice_bytes) engine.refresh();  // Binaries in memory hold their requests.
    }
  }

  /// Goes on to the other ranks' shares, for as long as leases keep two from compiling one kernel.
  /// Returns how many it compiled.
  std::size_t take_over(kjit::Engine& engine, const auto& requests) {
    const std::uint64_t faults = engine.stats().remote_faults;
    const auto must_stop = [&] {
      return is_interrupted() || engine.stats().remote_faults > faults;
    };
    if (shard_text_ != "auto" || shard_.count == 1 || must_stop() ||
        !kjit::remote::has_working_leases(engine.config())) {
      return 0;
    }
    const std::vector<std::size_t> rest = shard_.rest_of(requests.size());
    const std::size_t compiled = done_.compiled;
    done_.total += rest.size();
    build(engine, requests, rest, must_stop);
    done_.total = done_.compiled + done_.cached + done_.failed;  // The others have their owners.
    return done_.compiled - compiled;
  }

  /// Asks as the next process would, once the engine that built them has written all that it will.
  std::size_t count_not_kept(kjit::Config config, const auto& requests) const {
    config.recompile = false;
    config.remote.url = "none";
    config.log_level = kjit::LogLevel::off;  // Its faults have had their warning.
    kjit::Engine engine(config);
    return static_cast<std::size_t>(std::ranges::count_if(ready_, [&](std::size_t index) {
      try {
        return !engine.contains(requests.at(index));
      } catch (const kjit::Error&) {
        return true;  // A cache that is replayed into itself has evicted the recipe.
      }
    }));
  }

  void build_slice(kjit::Engine& engine, const std::vector<kjit::Request>& slice,
                   std::span<const std::size_t> indices, const std::function<bool()>& must_stop) {
    const kjit::Batch batch = engine.submit(slice);
    const auto overall = [&] {
      kjit::Progress now = batch.progress();
      return kjit::Progress{done_.total,
                            done_.compiled + now.compiled,
                            done_.cached + now.cached,
                            done_.failed + now.failed,
                            0,
                            std::move(now.running)};
    };
    while (!batch.wait_for(100ms)) {
      if (must_stop()) batch.cancel();
      display_.update(overall());
    }
    done_ = overall();
    display_.update(done_);
    for (std::size_t i = 0; i < slice.size(); ++i) {
      if (check_result(batch, i, slice[i])) ready_.push_back(indices[i]);
    }
  }

  /// Notes a failure, and returns whether there is a binary.
  bool check_result(const kjit::Batch& batch, std::size_t index, const kjit::Request& request) try {
    if (lacks_entry(batch.get(index))) display_.warn(request.str() + ": " + lacks_entry_message);
    return true;
  } catch (const kjit::Cancelled&) {
    return false;
  } catch (const kjit::Error& error) {
    note_failure(request.str(), error.what());
    return false;
  }

  void note_failure(const std::string& request, std::string_view message) {
    constexpr std::size_t most_logs = 20;
    const bool is_repeat = std::exchange(last_error_, message) == message;
    if (failures_.size() < most_logs && !is_repeat) display_.warn(message);
    failures_.push_back(
        {{"request", request},
         {"error",
          failures_.size() < most_logs ? message : message.substr(0, message.find('\n'))}});
  }

  static constexpr std::size_t slice_size = 4096;
  static constexpr std::size_t slice_bytes = 32 << 20;
  std::string manifest_, from_, jobs_, shard_text_;
  Shard shard_;
  std::vector<std::string> targets_;
  bool dry_run_ = false;
  ProgressDisplay display_{"prewarm"};
  kjit::Progress done_;
  std::vector<std::size_t> ready_;  // The requests that were compiled or found.
  Json failures_ = Json::array();
  std::string last_error_;
  std::optional<kjit::run::StoredCalls> calls_;
  std::vector<std::size_t> call_indices_;
  std::map<std::string, std::size_t> skipped_;  // Counts of calls, by the cause.
};

}  // namespace

std::unique_ptr<Command> make_prewarm() { return std::make_unique<Prewarm>(); }

}  // namespace kcache
