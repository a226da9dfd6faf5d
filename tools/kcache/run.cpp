#include "run/interface/run.h"

#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "child.h"
#include "command.h"
#include "output.h"

namespace kcache {
namespace {

using kjit::run::Report;

std::string as_json(const Report& report) {
  const auto seconds = [](std::chrono::duration<double> time) { return time.count(); };
  Json uncached = Json::array();
  for (const auto& [cause, count] : report.uncached) {
    uncached.push_back({{"tool", cause.first}, {"reason", cause.second}, {"count", count}});
  }
  return to_text({{"hits", report.hits},
                  {"compiles", report.compiles},
                  {"seconds_saved", seconds(report.saved)},
                  {"seconds_compiling", seconds(report.compiling)},
                  {"uncached", uncached}}) +
         '\n';
}

std::string as_line(const Report& report) {
  std::string line = format_count(report.hits, "hit", "hits") + ", " +
                     format_count(report.compiles, "compile", "compiles");
  if (report.compiles > 0) line += " in " + format_duration(report.compiling);
  if (report.forbidden > 0) line += ", " + std::to_string(report.forbidden) + " forbidden";
  line += ", " + format_duration(report.saved) + " saved";
  std::vector<std::string> causes;
  causes.reserve(report.uncached.size());
  for (const auto& [cause, count] : report.uncached) {
    causes.push_back(cause.first + ' ' + cause.second + " (" + std::to_string(count) + ')');
  }
  return causes.empty() ? line : line + "; not cached: " + joined(causes);
}

void set_variable(const std::pair<std::string, std::string>& variable) {
  ::setenv(variable.first.c_str(), variable.second.c_str(), 1);
}

class Run final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("COMMAND", &command_, "The program and its arguments, after --");
    arguments.add("--report FILE", &report_, "Write the hits, compiles and times here, as JSON");
    arguments.add("--trace FILE", &trace_, "Write a timeline here, which Perfetto opens");
    arguments.add("-q,--quiet", &quiet_, "Print no summary at the end");
  }
  bool has_json() const override { return false; }

  int run() override {
    if (command_.empty())
      throw UsageError("run needs a command, as in: kcache run -- python train.py");
    // A mistake in either must be found before the command, and not after its hours of work.
    kjit::Config::from_environment();
    if (!report_.empty() && report_ != "-") write_output(report_, "");
    if (!trace_.empty()) {
      if (trace_ == "-" || std::filesystem::is_other(std::filesystem::status(trace_))) {
        throw UsageError("--trace needs a regular file, since many processes add to it");
      }
      write_output(trace_, "[\n]\n");
      set_variable({"KJIT_TRACE", std::filesystem::absolute(trace_)});
    }
    set_variable(kjit::run::job_variable(command_));
    return end_like(run_and_report());
  }

  int run_and_report() const {
    std::optional<kjit::run::Journal> journal;
    try {
      std::ranges::for_each(kjit::run::variables(), set_variable);
      if (quiet_ && report_.empty()) become(command_);
      set_variable(journal.emplace().variable());
    } catch (const kjit::Error& error) {
      warn(error.what());
    }
    const int status = supervise(command_);
    const Report report = journal ? journal->read() : Report{};
    if (!quiet_) std::cerr << "kcache: " + printable(as_line(report)) + '\n';
    try {
      if (!report_.empty()) write_output(report_, as_json(report));
    } catch (const kjit::Error& error) {
      warn(error.what());
    }
    std::cout.flush();
    return status;
  }

  std::vector<std::string> command_;
  std::string report_, trace_;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<Run>(); }

}  // namespace kcache
