#include <algorithm>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "command.h"
#include "insight/interface/insight.h"
#include "output.h"

namespace kcache {
namespace {

using kjit::insight::Account;
using Seconds = std::chrono::duration<double>;

struct Row {
  std::string name;
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
  Seconds compile_time{};
  std::uint64_t hits = 0;
  Seconds saved{};
  /// The most of any of its kernels. Nothing unless it has a cubin or an hsaco.
  std::optional<std::uint32_t> registers{};
  std::optional<std::uint32_t> spills{};

  void add_costs(const Account& account) {
    ++entries;
    bytes += account.bytes;
    compile_time += account.compile_time;
    for (const auto& [info, its_spills] : account.kernels) {
      if (info.resources.registers == 0) continue;
      registers = std::max(registers.value_or(0), info.resources.registers);
      spills = std::max(spills.value_or(0), its_spills);
    }
  }

  void add_hits(const Account& account, std::uint64_t count) {
    hits += count;
    saved += count * account.compile_time;
  }
};

class Top final : public Command {
  void declare(Arguments& arguments) override {
    cache_.declare(arguments);
    arguments.add("--sort time|size|hits|saved", &sort_, "The column that orders the rows");
    arguments.add("--by kernel|target|compiler|program", &by_, "What a row stands for");
    which_.declare(arguments);
  }

  int run() override {
    require_one_of("--sort", sort_, {"time", "size", "hits", "saved"});
    require_one_of("--by", by_, {"kernel", "target", "compiler", "program"});
    std::vector<Row> rows = gather();
    std::ranges::stable_sort(rows, std::greater{}, [&](const Row& row) { return weight_of(row); });
    json ? print_json(rows) : print_table(rows);
    return 0;
  }

  static void require_one_of(const std::string& option, const std::string& value,
                             const std::vector<std::string>& valid) {
    if (std::ranges::count(valid, value) > 0) return;
    throw UsageError(option + ": unknown value '" + value + "'; valid: " + joined(valid));
  }

  std::vector<Row> gather() const {
    std::map<std::string, Row> by_name;
    const kjit::EntryFilter filter = which_.filter();
    kjit::insight::list_accounts(cache_.open(), filter, [&](const Account& account) {
      const std::string owner = name_for(account);
      by_name[owner].add_costs(account);
      for (const auto& [program, count] : account.hits) {
        by_name[by_ == "program" ? program : owner].add_hits(account, count);
      }
    });
    std::vector<Row> rows;
    for (auto& [name, row] : by_name) rows.emplace_back(std::move(row)).name = name;
    return rows;
  }

  /// The row that is charged for an entry.
  std::string name_for(const Account& account) const {
    const kjit::EntrySummary& entry = account.entry;
    if (by_ == "program") return account.hits.empty() ? "(unknown)" : account.hits[0].first;
    if (by_ == "target") return entry.target;
    if (by_ == "compiler") return account.compiler == "generator" ? entry.file : account.compiler;
    // The arrays put what a kernel computes, such as `exp(float32)`, in place of a file's name.
    return entry.entry.empty() || entry.file.ends_with(')') ? entry.file : entry.entry;
  }

  double weight_of(const Row& row) const {
    if (sort_ == "time") return row.compile_time.count();
    if (sort_ == "saved") return row.saved.count();
    return static_cast<double>(sort_ == "size" ? row.bytes : row.hits);
  }

  static void print_json(const std::vector<Row>& rows) {
    Json list = Json::array();
    for (const Row& row : rows) {
      list.push_back({{"name", row.name},
                      {"entries", row.entries},
                      {"bytes", row.bytes},
                      {"compile_seconds", row.compile_time.count()},
                      {"hits", row.hits},
                      {"saved_seconds", row.saved.count()},
                      {"registers", row.registers ? Json(*row.registers) : Json()},
                      {"spills", row.spills ? Json(*row.spills) : Json()}});
    }
    print(list);
  }

  static void print_table(const std::vector<Row>& rows) {
    const auto shown = [](std::optional<std::uint32_t> count) {
      return count ? std::to_string(*count) : "-";
    };
    Table table;
    table.add({"NAME", "ENTRIES", "SIZE", "COMPILE TIME", "HITS", "SAVED", "REGISTERS", "SPILLS"});
    for (const Row& row : rows) {
      table.add({row.name, std::to_string(row.entries), format_size(row.bytes),
                 format_duration(row.compile_time), std::to_string(row.hits),
                 format_duration(row.saved), shown(row.registers), shown(row.spills)});
    }
  }

  CacheArgument cache_;
  FilterArguments which_;
  std::string sort_ = "time";
  std::string by_ = "kernel";
};

}  // namespace

std::unique_ptr<Command> make_top() { return std::make_unique<Top>(); }

}  // namespace kcache
