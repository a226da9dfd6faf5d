#include "manifest.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "command.h"
#include "manifest_file.h"
#include "prewarm/interface/array_kernels.h"
#include "spelling.h"

namespace kcache {
namespace {

using Choices = std::vector<std::string>;
using Targets = std::vector<kjit::Target>;

/// Every combination of one value from each list.
struct Values {
  kjit::Specialization base{};  ///< What they are added to.
  std::vector<Choices> arguments;
  std::map<std::string, Choices> defines;
};

/// What a [[kernel]] table's combinations share.
struct Kernel {
  const toml::table& table;
  Targets targets;
  std::map<std::string, Choices> defines;
};

/// A table's values, or one of its `combinations`.
struct Product {
  const Kernel& kernel;
  Values own;
  std::size_t first = 0;  ///< The index of its first request.

  void for_each_define(const auto& visit) const {
    const auto listed = own.base.defines();
    const std::map in_base(listed.begin(), listed.end());
    for (const auto& [name, choices] : kernel.defines) {
      if (!own.defines.contains(name) && !in_base.contains(name)) visit(name, choices);
    }
    for (const auto& [name, choices] : own.defines) visit(name, choices);
  }
};

}  // namespace

class Manifest::Reader : ManifestFile {
 public:
  Reader(const std::string& path, Targets targets)
      : ManifestFile(path), targets_(std::move(targets)) {
    for (const toml::node* kernel : items_of(root().get("kernel"))) {
      read_kernel(table_of(*kernel, "a [[kernel]] table"));
    }
    for (const toml::node* arrays : items_of(root().get("arrays")))
      read_arrays(table_of(*arrays, "an [[arrays]] table"));
    if (size() == 0) throw kjit::InvalidArgument(path + ": it has no [[kernel]] or [[arrays]]");
  }

  std::size_t size() const { return count_ + array_kernels_.size(); }

  kjit::Request at(std::size_t index) const {
    if (index >= count_) return array_kernels_[index - count_];
    const Product& product =
        *std::prev(std::ranges::upper_bound(products_, index, {}, &Product::first));
    index -= product.first;
    const auto pick = [&](const auto& choices) {
      return choices[std::exchange(index, index / choices.size()) % choices.size()];
    };
    kjit::Template source = template_of(product.kernel.table);
    kjit::Specialization specialization = product.own.base;
    for (const Choices& choices : product.own.arguments) specialization.add(pick(choices));
    product.for_each_define([&](const std::string& name, const Choices& choices) {
      define_as_typed(specialization, name, pick(choices), source.options().language.value());
    });
    return {std::move(source), std::move(specialization), pick(product.kernel.targets)};
  }

 private:
  Choices choices_of(const toml::node& node, const auto& read_one) const {
    Choices choices;
    for (const toml::node* item : items_of(&node)) choices.push_back(read_one(*item));
    if (choices.empty()) fail(node, "an empty list leaves nothing to compile");
    return choices;
  }

  std::vector<kjit::Target> targets_of(const toml::table& kernel) const {
    std::vector<kjit::Target> targets;
    for (const toml::node* node :
         items_of((kernel.contains("targets") ? kernel : root()).get("targets"))) {
      const std::string name = node->is_number() ? value_of(*node) : string_of(*node);
      const std::string digits =
          name.substr(std::min(name.find_first_of("0123456789"), name.size()));
      const std::string hint =
          suggestion(name, {"sm_" + digits, "compute_" + digits, "gfx" + digits, "spirv64"});
      targets.push_back(at_line(*node, [&] { return kjit::Target::parse(name); }, hint));
    }
    if (!targets_.empty()) return targets_;
    if (targets.empty()) {
      fail(kernel, "this table has no targets; add targets = [\"sm_90\"], or pass --target");
    }
    return targets;
  }

  Values values_of(const toml::table& table, const kjit::Template& source) const {
    Values values;
    for (const toml::node* position : items_of(table.get("args"))) {
      values.arguments.push_back(
          choices_of(*position, [&](const toml::node& one) { return argument_of(one, source); }));
    }
    if (!table.contains("defines")) return values;
    for (const auto& [key, node] :
         table_of(*table.get("defines"), "a table, such as { BLOCK = [128, 256] }")) {
      const std::string name(key.str());
      values.defines[name] = choices_of(node, [&](const toml::node& one) {
        std::string value = value_of(one);
        at_line(one, [&] { kjit::Specialization().define(name, value); });
        return value;
      });
    }
    return values;
  }

  Values combination_of(const toml::node& node, const kjit::Template& source) const {
    if (const toml::table* table = node.as_table()) {
      check_keys(*table, {"args", "defines"});
      return values_of(*table, source);
    }
    Values values;
    if (node.is_string()) {
      values.base = at_line(node, [&] { return kjit::Specialization::parse(string_of(node)); });
      return values;
    }
    for (const toml::node* value : items_of(&node)) {
      values.arguments.push_back({argument_of(*value, source)});
    }
    return values;
  }

  void add(Product product, const kjit::Template& source, const toml::node& at) {
    if (source.entry().empty() &&
        !(product.own.arguments.empty() && product.own.base.arguments().empty())) {
      fail(at, "template arguments need an entry, the name of the kernel");
    }
    std::size_t size = product.kernel.targets.size();
    const auto times = [&](const Choices& choices) {
      size = std::min(size * choices.size(), most_requests + 1);
    };
    std::ranges::for_each(product.own.arguments, times);
    product.for_each_define([&](const std::string&, const Choices& choices) { times(choices); });
    product.first = std::exchange(count_, count_ + size);
    if (count_ > most_requests) {
      fail(at, "the manifest has more than a million combinations; list fewer, or split it");
    }
    products_.push_back(std::move(product));
  }

  void read_kernel(const toml::table& table) {
    check_keys(table, {"file", "entry", "args", "defines", "combinations", "targets",
                       "include_dirs", "options", "language", "debug", "standard_headers"});
    const kjit::Template source = template_of(table);
    Kernel& kernel = kernels_.emplace_back(Kernel{table, targets_of(table)});
    Values values = values_of(table, source);
    const toml::node* combinations = table.get("combinations");
    if (combinations == nullptr) return add({kernel, std::move(values)}, source, table);
    if (!values.arguments.empty()) fail(*combinations, "give args or combinations, not both");
    if (items_of(combinations).empty()) {
      fail(*combinations, "an empty list leaves nothing to compile");
    }
    kernel.defines = std::move(values.defines);
    for (const toml::node* combination : items_of(combinations)) {
      add({kernel, combination_of(*combination, source)}, source, *combination);
    }
  }

  void read_arrays(const toml::table& table) {
    check_keys(table, {"operations", "dtypes", "targets"});
    const Choices known = kjit::runtime::listed_operations();
    const auto operations = items_of(table.get("operations"));
    const auto dtypes = items_of(table.get("dtypes"));
    if (operations.empty() || dtypes.empty())
      fail(table, "an [[arrays]] table needs operations and dtypes");
    for (const kjit::Target& target : targets_of(table)) {
      for (const toml::node* operation : operations) {
        const std::string name = string_of(*operation);
        if (std::ranges::count(known, name) == 0)
          fail(*operation, "unknown array operation '" + name + "'" + suggestion(name, known) +
                               "; for one that the manual doesn't list, prewarm from a recording");
        for (const toml::node* dtype : dtypes) {
          const std::string spelling = string_of(*dtype);
          at_line(*dtype, [&] { add_operation(name, kjit::parse_dtype(spelling), target); });
        }
      }
    }
  }

  void add_operation(const std::string& name, kjit::DType dtype, const kjit::Target& target) {
    if (!operations_.emplace(name, dtype, target.str()).second) return;
    for (kjit::Request& request : kjit::runtime::kernels_for(name, dtype, target)) {
      if (array_identities_.insert(kjit::runtime::identity_of(request)).second)
        array_kernels_.push_back(std::move(request));
    }
  }

  Targets targets_;
  std::set<std::tuple<std::string, kjit::DType, std::string>> operations_;
  std::set<std::string> array_identities_;
  std::vector<kjit::Request> array_kernels_;
  std::deque<Kernel> kernels_;
  std::deque<Product> products_;
  std::size_t count_ = 0;
};

Manifest::Manifest(const std::string& path, const std::vector<kjit::Target>& targets)
    : reader_(std::make_unique<Reader>(path, targets)) {}
Manifest::~Manifest() = default;

std::size_t Manifest::size() const { return reader_->size(); }
kjit::Request Manifest::at(std::size_t index) const { return reader_->at(index); }

std::vector<kjit::Target> parse_targets(const std::vector<std::string>& names) {
  std::vector<kjit::Target> targets;
  targets.reserve(names.size());
  for (const std::string& name : names) {
    targets.push_back(parsed("--target", name, kjit::Target::parse));
  }
  return targets;
}

}  // namespace kcache
