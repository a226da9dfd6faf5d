#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "manifest.h"
#include "output.h"
#include "progress.h"
#include "replay.h"

namespace kcache {
namespace {

using namespace std::chrono_literals;

struct Shard {
  std::size_t number = 1;
  std::size_t count = 1;

  static Shard parse(const std::string& text) {
    const std::size_t slash = text.find('/');
    if (slash != text.npos) {
      const Shard shard{parse_positive(text.substr(0, slash)),
                        parse_positive(text.substr(slash + 1))};
      if (shard.number <= shard.count) return shard;
    }
    throw kjit::InvalidArgument("expected I/N with I from 1 to N, such as 2/8");
  }

  /// Runs of neighbours, which compile together, dealt in turn, which spreads the heavy ones.
  std::vector<std::size_t> share_of(std::size_t total) const {
    const std::size_t run = std::clamp<std::size_t>(total / count / 4, 1, 32);
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < total; ++i) {
      if (i / run % count == number - 1) indices.push_back(i);
    }
    return indices;
  }
};

class Prewarm final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("MANIFEST", &manifest_, "A TOML file that lists the kernels");
    arguments.add("--from BUNDLE", &from_, "Instead, the recipes in this cache folder or bundle");
    arguments.add("-t,--target TARGET", &targets_,
                  "A target, instead of the manifest's or the recipes' own");
    arguments.add("-j,--jobs N", &jobs_,
                  "Compiles at once; by default, what the cores and memory allow");
    arguments.add("--shard I/N", &shard_, "Only this share, from 1/N to N/N");
    arguments.add("-n,--dry-run", &dry_run_, "Only list what would be compiled");
  }

  int run() override {
    if (manifest_.empty() == from_.empty()) {
      throw UsageError("prewarm needs a MANIFEST or --from, and not both");
    }
    const Shard shard = shard_.empty() ? Shard{} : parsed("--shard", shard_, Shard::parse);
    const std::vector<kjit::Target> targets = parse_targets(targets_);
    kjit::Config config = kjit::Config::from_environment();
    if (!jobs_.empty()) config.max_compiles = parsed("--jobs", jobs_, parse_positive);
    config.max_memory_entries = slice_size;
    config.log = [this](kjit::LogLevel, std::string_view message) { display_.warn(message); };
    kjit::Engine engine(config);

    const auto go = [&](const auto& requests) {
      const std::vector<std::size_t> indices = shard.share_of(requests.size());
      done_.total = indices.size();
      return dry_run_ ? list(engine, requests, indices) : build(engine, requests, indices);
    };
    return from_.empty() ? go(Manifest(manifest_, targets)) : go(Replay(from_, targets));
  }

  int list(kjit::Engine& engine, const auto& requests,
           const std::vector<std::size_t>& indices) const {
    std::vector<std::string> missing;
    for (const std::size_t index : indices) {
      const kjit::Request request = requests.at(index);
      if (!engine.contains(request)) missing.push_back(request.str());
    }
    const std::size_t cached = indices.size() - missing.size();
    if (json) {
      print({{"compiled", 0}, {"cached", cached}, {"failed", 0}, {"would_compile", missing}});
      return 0;
    }
    for (const std::string& name : missing) std::cout << printable(name) << '\n';
    std::cout << missing.size() << " to compile, " << cached << " cached\n";
    return 0;
  }

  /// A slice at a time, so that a million requests need little memory.
  int build(kjit::Engine& engine, const auto& requests, const std::vector<std::size_t>& indices) {
    catch_interruptions();
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t first = 0; first < indices.size() && !is_interrupted(); first += slice_size) {
      std::vector<kjit::Request> slice;
      for (std::size_t i = first; i < std::min(first + slice_size, indices.size()); ++i) {
        slice.push_back(requests.at(indices[i]));
      }
      build_slice(engine, slice);
    }
    display_.clear();
    const std::size_t left = done_.total - done_.compiled - done_.cached - done_.failed;
    if (left > 0) {
      display_.warn("interrupted with " + std::to_string(left) + " left; run it again to go on");
    }
    if (engine.stats().evictions > 0) {
      display_.warn("the cache is full and has evicted entries; raise KJIT_CACHE_MAX_SIZE");
    }
    if (json) {
      print({{"compiled", done_.compiled},
             {"cached", done_.cached},
             {"failed", done_.failed},
             {"left", left},
             {"failures", failures_}});
    } else {
      for (const Json& failure : failures_) {
        std::cout << "failed: " << printable(failure["request"].get<std::string>()) << '\n';
      }
      std::cout << done_.compiled << " compiled, " << done_.cached << " cached, " << done_.failed
                << " failed, in " << format_duration(std::chrono::steady_clock::now() - start)
                << '\n';
    }
    return done_.failed + left == 0 ? 0 : 1;
  }

  void build_slice(kjit::Engine& engine, const std::vector<kjit::Request>& slice) {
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
      if (is_interrupted()) batch.cancel();
      display_.update(overall());
    }
    done_ = overall();
    display_.update(done_);
    for (std::size_t i = 0; i < slice.size(); ++i) note_failure(batch, i, slice[i]);
  }

  void note_failure(const kjit::Batch& batch, std::size_t index, const kjit::Request& request) try {
    if (lacks_entry(batch.get(index))) display_.warn(request.str() + ": " + lacks_entry_message);
  } catch (const kjit::Cancelled&) {
    return;
  } catch (const kjit::Error& error) {
    constexpr std::size_t most_logs = 20;
    const std::string_view message = error.what();
    const bool is_repeat = std::exchange(last_error_, message) == message;
    if (failures_.size() < most_logs && !is_repeat) display_.warn(message);
    failures_.push_back(
        {{"request", request.str()},
         {"error",
          failures_.size() < most_logs ? message : message.substr(0, message.find('\n'))}});
  }

  static constexpr std::size_t slice_size = 4096;
  std::string manifest_, from_, jobs_, shard_;
  std::vector<std::string> targets_;
  bool dry_run_ = false;
  ProgressDisplay display_{"prewarm"};
  kjit::Progress done_;
  Json failures_ = Json::array();
  std::string last_error_;
};

}  // namespace

std::unique_ptr<Command> make_prewarm() { return std::make_unique<Prewarm>(); }

}  // namespace kcache
