#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "command.h"
#include "output.h"
#include "progress.h"
#include "tune_task.h"

namespace kcache {
namespace {

/// To three digits, in a unit that suits a kernel.
std::string format_run_time(std::chrono::duration<double> time) {
  const double seconds = time.count();
  const auto [scale, unit] = seconds < 0.9995e-3 ? std::pair(1e6, " us")
                             : seconds < 0.9995  ? std::pair(1e3, " ms")
                                                 : std::pair(1.0, " s");
  std::ostringstream text;
  text << std::setprecision(3) << seconds * scale << unit;
  return text.str();
}

Json variant_json(const kjit::Variant& variant) {
  Json values = Json::object();
  for (const auto& [name, text] : variant.items()) {
    const Json value = Json::parse(text, nullptr, false);
    values[name] = value.is_number_integer() || value.is_boolean() ? value : Json(text);
  }
  return values;
}

Json tuning_json(const kjit::Tuning& tuning) {
  Json ranking = Json::array();
  for (const kjit::Trial& trial : tuning.ranking) {
    ranking.push_back({{"variant", variant_json(trial.variant)},
                       {"outcome", name_of(trial.outcome)},
                       {"seconds", trial.works() ? Json(trial.time.count()) : Json()},
                       {"reason", trial.reason}});
  }
  return {{"best", variant_json(tuning.best())},
          {"variants", tuning.variants},
          {"new_trials", tuning.new_trials},
          {"ranking", ranking}};
}

void print_ranking(const std::string& title, const kjit::Tuning& tuning) {
  std::cout << printable(title) << ": " << tuning.ranking.size() << " of "
            << format_count(tuning.variants, "variant", "variants") << " tried, "
            << tuning.new_trials << " in this run\n";
  Table table("  ");
  table.add({"RANK", "VARIANT", "TIME", "SPEED", "NOTE"});
  std::size_t rank = 0;
  for (const kjit::Trial& trial : tuning.ranking) {
    if (!trial.works()) {
      table.add({"", trial.variant.str(), "", "",
                 std::string(name_of(trial.outcome)) + ": " + trial.reason});
      continue;
    }
    const long percent = std::lround(100 * (tuning.ranking[0].time / trial.time));
    table.add({std::to_string(++rank), trial.variant.str(), format_run_time(trial.time),
               std::to_string(percent) + '%',
               trial.outcome == kjit::Trial::Outcome::slow ? "dropped early" : ""});
  }
}

class Tune final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("MANIFEST", &manifest_, "A TOML file with [[tune]] tables", true);
    arguments.add("-d,--device DEVICE", &device_, "Such as cuda0, hip1 or cpu; by default, auto");
    arguments.add("--trials N", &trials_, "Variants to try for each problem, at most");
    arguments.add("--time TIME", &time_, "Time to spend on each problem, such as 30s");
  }

  int run() override {
    kjit::TuningTask::Budget budget;
    if (!trials_.empty()) budget.trials = parsed("--trials", trials_, parse_positive);
    if (!time_.empty()) budget.time = parsed("--time", time_, parse_budget_time);
    std::vector<TuneTable> tables = read_tune_tables(manifest_);
    const kjit::Device device = kjit::Device::open(device_);
    kjit::Config config = kjit::Config::from_environment();
    config.log = [this](kjit::LogLevel, std::string_view message) { display_.warn(message); };
    kjit::Engine engine(config);

    catch_interruptions();  // After the driver has started, since some set handlers of their own.
    bool all_tuned = true;
    for (TuneTable& table : tables) {
      if (!trials_.empty() || !time_.empty()) table.task.budget = budget;
      std::set<std::string> buckets;
      for (const TuneTable::Problem& problem : table.problems) {
        if (is_interrupted() || !buckets.insert(problem.key).second) continue;
        all_tuned = tune(table, problem, engine, device) && all_tuned;
      }
    }
    if (is_interrupted()) display_.warn("interrupted; run it again to go on");
    if (json) print(results_);
    return all_tuned && !is_interrupted() ? 0 : 1;
  }

  bool tune(const TuneTable& table, const TuneTable::Problem& problem, kjit::Engine& engine,
            const kjit::Device& device) {
    const kjit::Template& source = table.task.source;
    const std::string name = source.entry().empty() ? source.options().name : source.entry();
    const std::string title = problem.key.empty() ? name : name + " for " + problem.key;
    results_.push_back(
        {{"entry", source.entry()}, {"problem", problem.key}, {"device", device.info().id}});
    try {
      const auto progress = [&](const kjit::TuningProgress& now) {
        display_.update(now.done, now.total, ": " + title + describe(now));
        return !is_interrupted();
      };
      const kjit::Tuning tuning =
          engine.tune(make_task(table, problem, engine, device, progress), device);
      display_.clear();
      results_.back().update(tuning_json(tuning));
      if (!json) print_ranking(title + " on " + device.info().name, tuning);
      return true;
    } catch (const kjit::Error& error) {
      results_.back()["error"] = error.what();
      if (!is_interrupted()) display_.warn(title + ": " + error.what());
      return false;
    }
  }

  static std::string describe(const kjit::TuningProgress& now) {
    using enum kjit::TuningProgress::Phase;
    if (now.phase == waiting) return ", waiting for another process";
    std::string doing = now.phase == compiling ? ", compiling" : ", timing";
    if (now.best == nullptr) return doing;
    return doing + "; best " + format_run_time(now.best->time) + ' ' + now.best->variant.str();
  }

  std::string manifest_, device_ = "auto", trials_, time_;
  ProgressDisplay display_{"tune"};
  Json results_ = Json::array();
};

}  // namespace

std::unique_ptr<Command> make_tune() { return std::make_unique<Tune>(); }

}  // namespace kcache
