#include "manifest.h"

#include <algorithm>

#include "command.h"
#include "manifest_file.h"
#include "spelling.h"

namespace kcache {
namespace {

using Choices = Manifest::Choices;

class Reader : ManifestFile {
 public:
  Reader(const std::string& path, std::vector<kjit::Target> targets)
      : ManifestFile(path), targets_(std::move(targets)) {}

  std::vector<Manifest::Product> read() {
    for (const toml::node* kernel : items_of(root().get("kernel"))) {
      read_kernel(table_of(*kernel, "a [[kernel]] table"));
    }
    if (products_.empty()) throw kjit::InvalidArgument(path() + ": it has no [[kernel]]");
    return std::move(products_);
  }

  std::size_t count = 0;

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
      const std::string name = string_of(*node);
      const std::string digits =
          name.substr(std::min(name.find_first_of("0123456789"), name.size()));
      const std::string hint =
          suggestion(name, {"sm_" + digits, "compute_" + digits, "gfx" + digits, "spirv64"});
      targets.push_back(at_line(*node, [&] { return kjit::Target::parse(name); }, hint));
    }
    if (!targets_.empty()) return targets_;
    if (targets.empty()) {
      fail(kernel, "this [[kernel]] has no targets; add targets = [\"sm_90\"], or pass --target");
    }
    return targets;
  }

  void read_values(const toml::table& table, Manifest::Product& product) const {
    for (const toml::node* position : items_of(table.get("args"))) {
      product.arguments.push_back(choices_of(
          *position, [&](const toml::node& one) { return argument_of(one, product.source); }));
    }
    if (!table.contains("defines")) return;
    for (const auto& [key, node] :
         table_of(*table.get("defines"), "a table, such as { BLOCK = [128, 256] }")) {
      const std::string name(key.str());
      std::erase_if(product.defines, [&](const auto& define) { return define.first == name; });
      product.defines.emplace_back(name, choices_of(node, [&](const toml::node& one) {
                                     std::string value = value_of(one);
                                     at_line(one,
                                             [&] { kjit::Specialization().define(name, value); });
                                     return value;
                                   }));
    }
  }

  void add(Manifest::Product product, const toml::node& at) {
    if (product.source.entry().empty() &&
        !(product.arguments.empty() && product.base.arguments().empty())) {
      fail(at, "template arguments need an entry, the name of the kernel");
    }
    std::size_t size = product.targets.size();
    const auto times = [&](const Choices& choices) {
      size = std::min(size * choices.size(), Manifest::most_requests + 1);
    };
    std::ranges::for_each(product.arguments, times);
    for (const auto& define : product.defines) times(define.second);
    product.first = std::exchange(count, count + size);
    if (count > Manifest::most_requests) {
      fail(at, "the manifest has more than a million combinations; list fewer, or split it");
    }
    products_.push_back(std::move(product));
  }

  void read_kernel(const toml::table& kernel) {
    check_keys(kernel, {"file", "entry", "args", "defines", "combinations", "targets",
                        "include_dirs", "options", "language", "debug", "standard_headers"});
    Manifest::Product common{template_of(kernel), targets_of(kernel)};
    read_values(kernel, common);
    const toml::node* combinations = kernel.get("combinations");
    if (combinations == nullptr) return add(std::move(common), kernel);
    if (!common.arguments.empty()) fail(*combinations, "give args or combinations, not both");
    if (items_of(combinations).empty()) {
      fail(*combinations, "an empty list leaves nothing to compile");
    }
    for (const toml::node* combination : items_of(combinations)) {
      Manifest::Product one = common;
      if (const toml::table* table = combination->as_table()) {
        check_keys(*table, {"args", "defines"});
        read_values(*table, one);
      } else if (combination->is_string()) {
        read_text_form(*combination, one);
      } else {
        for (const toml::node* value : items_of(combination)) {
          one.arguments.push_back({argument_of(*value, one.source)});
        }
      }
      add(std::move(one), *combination);
    }
  }

  void read_text_form(const toml::node& node, Manifest::Product& product) const {
    const std::string text = string_of(node);
    product.base = at_line(node, [&] { return kjit::Specialization::parse(text); });
    for (const auto& given : product.base.defines()) {
      std::erase_if(product.defines,
                    [&](const auto& define) { return define.first == given.first; });
    }
  }

  std::vector<kjit::Target> targets_;
  std::vector<Manifest::Product> products_;
};

}  // namespace

Manifest::Manifest(const std::string& path, const std::vector<kjit::Target>& targets) {
  Reader reader(path, targets);
  products_ = reader.read();
  size_ = reader.count;
}

kjit::Request Manifest::at(std::size_t index) const {
  const Product& product =
      *std::prev(std::ranges::upper_bound(products_, index, {}, &Product::first));
  index -= product.first;
  const auto pick = [&](const auto& choices) {
    return choices[std::exchange(index, index / choices.size()) % choices.size()];
  };
  kjit::Specialization specialization = product.base;
  for (const Choices& choices : product.arguments) specialization.add(pick(choices));
  for (const auto& [name, choices] : product.defines) {
    define_as_typed(specialization, name, pick(choices), product.source.options().language.value());
  }
  return {product.source, std::move(specialization), pick(product.targets)};
}

std::vector<kjit::Target> parse_targets(const std::vector<std::string>& names) {
  std::vector<kjit::Target> targets;
  targets.reserve(names.size());
  for (const std::string& name : names) {
    targets.push_back(parsed("--target", name, kjit::Target::parse));
  }
  return targets;
}

}  // namespace kcache
