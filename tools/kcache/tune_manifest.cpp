#include "tune_manifest.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "command.h"
#include "manifest_file.h"
#include "output.h"

namespace kcache {
namespace {

using Text = std::function<std::string(const kjit::Variant&)>;

class Reader : ManifestFile {
 public:
  using ManifestFile::ManifestFile;

  std::vector<TuneTable> read() {
    std::vector<TuneTable> tables;
    for (const toml::node* node : items_of(root().get("tune"))) {
      tables.push_back(read_table(table_of(*node, "a [[tune]] table")));
    }
    if (tables.empty()) throw kjit::InvalidArgument(path() + ": it has no [[tune]]");
    return tables;
  }

 private:
  TuneTable read_table(const toml::table& table) {
    check_keys(table, {"file",         "entry",   "problem",  "sizes",   "space",
                       "default",      "require", "args",     "defines", "grid",
                       "block",        "shared",  "launch",   "trials",  "time",
                       "include_dirs", "options", "language", "debug",   "standard_headers"});
    TuneTable tune{{template_of(table)}, where(table.source())};
    names_.clear();
    read_problems(table, tune);
    const std::vector<std::string> sizes = names_;
    read_space(table, tune.task);
    for (const toml::node* node : items_of(table.get("require"))) {
      tune.constraints.push_back(expression_of(*node));
    }
    read_specialization(table, tune);
    tune.grid = extents_of(required(table, "grid"));
    tune.block = extents_of(required(table, "block"));
    if (const toml::node* shared = table.get("shared")) tune.shared = expression_of(*shared);
    for (const toml::node* node : items_of(&required(table, "launch"))) {
      tune.arguments.push_back(launch_argument_of(*node, sizes));
    }
    read_budget(table, tune.task.budget);

    std::ostringstream version;
    for (const char* key : {"args", "defines", "grid", "block", "shared", "launch"}) {
      version << key << '=' << table[key] << '\n';
    }
    tune.task.version = version.str();
    return tune;
  }

  const toml::node& required(const toml::table& table, const std::string& key) const {
    if (!table.contains(key)) fail(table, "this table has no " + key);
    return *table.get(key);
  }
  std::int64_t count_of(const toml::node& node) const {
    if (!node.is_integer() || node.as_integer()->get() < 1) {
      fail(node, "expected a whole number from 1 up, without quotes");
    }
    return node.as_integer()->get();
  }
  Expression expression_of(const toml::node& node) const {
    return {value_of(node), names_, where(node.source())};
  }

  /// A table's lists, in the order that they are written in. Their names become variables.
  std::vector<std::pair<std::string, const toml::node*>> lists_of(const toml::node& node) {
    std::vector<std::pair<std::string, const toml::node*>> lists;
    for (const auto& [key, list] : table_of(node, "a table, such as { N = [128, 256] }")) {
      const std::string name(key.str());
      if (items_of(&list).empty()) fail(list, "an empty list leaves nothing to tune");
      if (std::ranges::count(names_, name) > 0) fail(list, "'" + name + "' is a size already");
      names_.push_back(name);
      lists.emplace_back(name, &list);
    }
    std::ranges::sort(lists, {}, [](const auto& list) {
      return std::pair(list.second->source().begin.line, list.second->source().begin.column);
    });
    return lists;
  }

  void read_problems(const toml::table& table, TuneTable& tune) {
    const std::string kind = table.contains("problem") ? string_of(*table.get("problem")) : "";
    const toml::table none;
    const auto sizes = lists_of(table.contains("sizes") ? *table.get("sizes") : none);
    tune.problems.resize(1);
    for (const auto& [name, list] : sizes) {
      if (tune.problems.size() * items_of(list).size() > TuneTable::most_problems) {
        fail(*list, "the sizes have more than 10,000 combinations");
      }
      for (const TuneTable::Problem& shorter : std::exchange(tune.problems, {})) {
        for (const toml::node* size : items_of(list)) {
          tune.problems.emplace_back(shorter).sizes.set(name, count_of(*size));
        }
      }
    }
    for (TuneTable::Problem& problem : tune.problems) {
      std::vector<std::int64_t> values;
      values.reserve(sizes.size());
      for (const auto& size : sizes) values.push_back(problem.sizes[size.first]);
      problem.key = kjit::problem_key(kind, values);
    }
    check_own_keys(table, tune);
  }

  /// Two tables with one key would replace each other's result.
  void check_own_keys(const toml::table& table, const TuneTable& tune) {
    const kjit::Template& source = tune.task.source;
    std::vector<std::string> parts = source.options().options;
    parts.insert(parts.end(), {source.options().name, source.source(), source.entry()});
    auto& owners = owners_[std::move(parts)];
    for (const TuneTable::Problem& problem : tune.problems) {
      if (owners.try_emplace(problem.key, &table).first->second == &table) continue;
      fail(table,
           "an earlier [[tune]] has this kernel and problem; set `problem` to tell them apart");
    }
  }

  void read_space(const toml::table& table, kjit::TuningTask& task) {
    std::vector<std::string> parameters;
    for (const auto& [name, list] : lists_of(required(table, "space"))) {
      parameters.push_back(name);
      task.space.push_back({name, {}});
      for (const toml::node* value : items_of(list)) {
        task.space.back().values.emplace_back(value_of(*value));
      }
    }
    if (!table.contains("default")) return;
    const toml::table& values = table_of(*table.get("default"), "a table, such as { N = 128 }");
    check_keys(values, parameters);
    for (const auto& [name, value] : values) task.default_variant.set(name.str(), value_of(value));
  }

  /// A variable's own text, or an expression's value. All else is for the compiler.
  Text text_of(const toml::node& node, const std::function<std::string()>& verbatim) const {
    const std::string typed = value_of(node);
    if (std::ranges::count(names_, typed) > 0) {
      return [typed](const kjit::Variant& variables) { return variables.text(typed); };
    }
    try {
      if (node.is_string()) {
        return [value = expression_of(node)](const kjit::Variant& variables) {
          return std::to_string(value(variables));
        };
      }
    } catch (const kjit::InvalidArgument&) {
      // A type, say.
    }
    return [text = verbatim()](const kjit::Variant&) { return text; };
  }

  void read_specialization(const toml::table& table, TuneTable& tune) const {
    const kjit::Template& source = tune.task.source;
    std::vector<Text> arguments;
    for (const toml::node* node : items_of(table.get("args"))) {
      arguments.push_back(text_of(*node, [&] { return argument_of(*node, source); }));
    }
    std::map<std::string, Text> defines;
    if (const toml::node* given = table.get("defines")) {
      for (const auto& define : table_of(*given, "a table, such as { TILE = \"BLOCK\" }")) {
        defines.emplace(define.first.str(),
                        text_of(define.second, [&] { return value_of(define.second); }));
      }
    }
    tune.specialize = [=](const kjit::Variant& variables) {
      kjit::Specialization made;
      for (const Text& argument : arguments) made.add(argument(variables));
      for (const auto& [name, text] : defines) {
        define_as_typed(made, name, text(variables), source.options().language.value());
      }
      return made;
    };
  }

  std::vector<Expression> extents_of(const toml::node& node) const {
    std::vector<Expression> extents;
    for (const toml::node* extent : items_of(&node)) extents.push_back(expression_of(*extent));
    if (extents.empty() || extents.size() > 3) fail(node, "expected one to three extents");
    while (extents.size() < 3) extents.emplace_back("1", names_, "");
    return extents;
  }

  TuneTable::Argument launch_argument_of(const toml::node& node,
                                         const std::vector<std::string>& sizes) const {
    const std::string place = where(node.source());
    if (node.is_floating_point()) return {place, node.as_floating_point()->get()};
    if (!node.is_table()) return {place, expression_of(node)};

    const toml::table& table = *node.as_table();
    check_keys(table, {"count", "dtype", "fill", "file", "expected", "tolerance"});
    TuneTable::Array array{Expression(value_of(required(table, "count")), sizes, place)};
    if (const toml::node* dtype = table.get("dtype")) {
      const std::string name = string_of(*dtype);
      array.dtype = at_line(*dtype, [&] { return kjit::parse_dtype(name); });
    }
    if (const toml::node* fill = table.get("fill")) {
      const std::vector<std::string> fills{"random", "zeros", "indices"};
      const auto found = std::ranges::find(fills, string_of(*fill));
      if (found == fills.end()) fail(*fill, "unknown fill; valid: " + joined(fills));
      if (table.contains("file")) fail(*fill, "give a fill or a file, not both");
      array.fill = static_cast<TuneTable::Array::Fill>(found - fills.begin());
    }
    if (const toml::node* file = table.get("file")) array.file = relative(*file);
    if (const toml::node* file = table.get("expected")) array.expected = relative(*file);
    if (const toml::node* tolerance = table.get("tolerance")) {
      if (!tolerance->is_number()) fail(*tolerance, "expected a number, or inf");
      array.tolerance = tolerance->value<double>();
    }
    return {place, std::move(array)};
  }

  void read_budget(const toml::table& table, kjit::TuningTask::Budget& budget) const {
    if (const toml::node* trials = table.get("trials")) {
      budget.trials = static_cast<std::size_t>(count_of(*trials));
    }
    if (const toml::node* time = table.get("time")) {
      const std::string text = value_of(*time);
      budget.time = at_line(*time, [&] { return parse_budget_time(text); });
    }
  }

  std::vector<std::string> names_;
  /// By kernel, and then by problem.
  std::map<std::vector<std::string>, std::map<std::string, const toml::table*>> owners_;
};

}  // namespace

std::chrono::milliseconds parse_budget_time(const std::string& text) {
  const std::chrono::milliseconds time = kjit::parse_duration(text);
  if (time.count() == 0) throw kjit::InvalidArgument("the time must be 1ms or more");
  return time;
}

std::vector<TuneTable> read_tune_tables(const std::string& path) { return Reader(path).read(); }

}  // namespace kcache
