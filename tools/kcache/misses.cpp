#include <nlohmann/json.hpp>

#include "command.h"
#include "insight/interface/insight.h"
#include "output.h"

namespace kcache {
namespace {

class Misses final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("--limit N", &limit_, "How many to list, by default 50");
  }

  int run() override {
    const unsigned limit = parsed("--limit", limit_, parse_positive);
    const auto misses = kjit::insight::latest_misses(kjit::Cache(), limit);
    json ? print_json(misses) : print_table(misses);
    return 0;
  }

  static void print_json(const std::vector<kjit::insight::Miss>& misses) {
    Json list = Json::array();
    for (const auto& [time, program, name, key, cause, detail] : misses) {
      list.push_back({{"time", format_time(time)},
                      {"program", program},
                      {"name", name},
                      {"key", key.str()},
                      {"cause", cause},
                      {"detail", detail}});
    }
    print(list);
  }

  static void print_table(const std::vector<kjit::insight::Miss>& misses) {
    Table table;
    table.add({"TIME", "PROGRAM", "REQUEST", "CAUSE"});
    for (const auto& [time, program, name, key, cause, detail] : misses) {
      table.add({format_time(time), program, name,
                 detail.empty() ? cause : joined({cause, detail}, ": ")});
    }
  }

  std::string limit_ = "50";
};

}  // namespace

std::unique_ptr<Command> make_misses() { return std::make_unique<Misses>(); }

}  // namespace kcache
