#include "manifest.h"

#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "command.h"
#include "output.h"
#include "spelling.h"

namespace kcache {
namespace {

namespace fs = std::filesystem;
using Choices = Manifest::Choices;

constexpr std::int64_t format_version = 1;
constexpr std::size_t largest_file = 64 << 20;

/// A value where a list is expected stands for a list of one.
std::vector<const toml::node*> items_of(const toml::node* node) {
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> items;
  for (const toml::node& item : *node->as_array()) items.push_back(&item);
  return items;
}

std::vector<std::string> dtype_names() {
  std::vector<std::string> names{"float", "double"};
  for (int i = 1; i <= static_cast<int>(kjit::float8_e5m2); ++i)
    names.emplace_back(name_of(static_cast<kjit::DType>(i)));
  return names;
}

class Reader {
 public:
  Reader(std::string path, std::vector<kjit::Target> targets)
      : path_(std::move(path)), targets_(std::move(targets)) {}

  std::vector<Manifest::Product> read() {
    const toml::table root = parse();
    if (const toml::node* version = root.get("version");
        version != nullptr && version->value<std::int64_t>() != format_version) {
      fail(*version, "this kjit reads manifests of version 1");
    }
    check_keys(root, {"version", "targets", "include_dirs", "options", "kernel"});
    for (const toml::node* kernel : items_of(root.get("kernel")))
      read_kernel(table_of(*kernel, "a [[kernel]] table"), root);
    if (products_.empty()) throw kjit::InvalidArgument(path_ + ": it has no [[kernel]]");
    return std::move(products_);
  }

  std::size_t count = 0;

 private:
  [[noreturn]] void fail(const toml::source_region& where, const std::string& why) const {
    throw kjit::InvalidArgument(path_ + ':' + std::to_string(where.begin.line) + ": " + why);
  }
  [[noreturn]] void fail(const toml::node& at, const std::string& why) const {
    fail(at.source(), why);
  }

  /// Gives the library's errors this node's line.
  auto at_line(const toml::node& node, const auto& action, const std::string& hint = "") const try {
    return action();
  } catch (const kjit::InvalidArgument& error) {
    fail(node, error.what() + hint);
  }

  toml::table parse() const try {
    std::ifstream file(path_, std::ios::binary);
    if (!file || fs::is_directory(path_))
      throw kjit::InvalidArgument("can't read the manifest '" + path_ + "'");
    std::string text;
    for (std::array<char, 65536> block{};
         text.size() <= largest_file && file.read(block.data(), block.size()).gcount() > 0;) {
      text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    }
    if (text.size() > largest_file)
      throw kjit::InvalidArgument(path_ + ": it is past the limit of 64 MiB");
    if (text.find('\0') != text.npos)
      throw kjit::InvalidArgument(path_ + ": it is UTF-16 or binary; save it as UTF-8");
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail(error.source(), std::string(error.description()));
  }

  void check_keys(const toml::table& table, const std::vector<std::string>& valid) const {
    for (const auto& [key, value] : table) {
      const std::string name(key.str());
      if (std::ranges::find(valid, name) != valid.end()) continue;
      const std::string hint = suggestion(name, valid);
      fail(key.source(),
           "unknown key '" + name + "'" + (hint.empty() ? "; valid here: " + joined(valid) : hint));
    }
  }

  const toml::table& table_of(const toml::node& node, const std::string& expected) const {
    if (!node.is_table()) fail(node, "expected " + expected);
    return *node.as_table();
  }
  std::string string_of(const toml::node& node) const {
    if (!node.is_string()) fail(node, "expected text in quotes");
    return node.as_string()->get();
  }
  bool switch_of(const toml::node* node, bool otherwise) const {
    if (node != nullptr && !node->is_boolean()) fail(*node, "expected true or false");
    return node != nullptr ? node->as_boolean()->get() : otherwise;
  }

  /// One value of an argument or a define, as text. A list of integers is a shape.
  std::string value_of(const toml::node& node) const {
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
    if (node.is_floating_point()) {
      std::array<char, 32> digits{};
      const std::string text(
          digits.data(),
          std::to_chars(digits.begin(), digits.end(), node.as_floating_point()->get()).ptr);
      return text.find_first_of(".e") == text.npos ? text + ".0" : text;
    }
    if (!node.is_array()) return string_of(node);
    std::vector<std::string> extents;
    for (const toml::node* extent : items_of(&node)) {
      if (!extent->is_integer()) fail(*extent, "a shape has only integers");
      extents.push_back(value_of(*extent));
    }
    return '[' + joined(extents, ",") + ']';
  }

  std::string argument_of(const toml::node& node, const kjit::Template& source) const {
    const std::string typed = value_of(node);
    if (at_line(node, [&] { return kjit::Specialization::parse(typed).arguments().size(); }) > 1) {
      fail(node, "'" + typed + "' is several arguments; make it a list, or one of `combinations`");
    }
    std::string value = at_line(node, [&] { return kjit::Specialization{typed}.str(); });
    // A name that the source doesn't have, and that is one slip from a dtype, is that dtype
    // misspelt. Built-in vector types, such as float2 and int4, are as near as that too.
    const std::vector<std::string> dtypes = dtype_names();
    const std::string meant = nearest(value, dtypes);
    const bool is_vector = value.size() > 2 && value.back() >= '1' && value.back() <= '4' &&
                           std::ranges::count(std::array{"float", "double", "int", "uint"},
                                              value.substr(0, value.size() - 1)) > 0;
    const bool is_name = std::ranges::all_of(
        value, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    if (is_name && !is_vector && !meant.empty() && meant != value && value != "uint" &&
        source.source().find(value) == value.npos) {
      fail(node, "unknown dtype '" + value + "'" + suggestion(value, dtypes));
    }
    return value;
  }

  Choices choices_of(const toml::node& node, const auto& read_one) const {
    Choices choices;
    for (const toml::node* item : items_of(&node)) choices.push_back(read_one(*item));
    if (choices.empty()) fail(node, "an empty list leaves nothing to compile");
    return choices;
  }

  std::string relative(const toml::node& node) const {
    return (fs::path(path_).parent_path() / string_of(node)).string();
  }

  kjit::Template template_of(const toml::table& kernel, const toml::table& root) const {
    kjit::TemplateOptions options{
        .standard_headers = switch_of(kernel.get("standard_headers"), true),
        .debug = switch_of(kernel.get("debug"), false)};
    for (const toml::table* table : {&kernel, &root}) {
      for (const toml::node* dir : items_of(table->get("include_dirs"))) {
        options.include_dirs.push_back(relative(*dir));
        if (!fs::is_directory(options.include_dirs.back()))
          fail(*dir, "there is no folder '" + options.include_dirs.back() + "'");
      }
    }
    for (const toml::table* table : {&root, &kernel}) {
      for (const toml::node* option : items_of(table->get("options"))) {
        const std::string text = string_of(*option);
        const bool names_folder = text.starts_with("-I") && text.size() > 2;
        options.options.push_back(
            names_folder ? "-I" + (fs::path(path_).parent_path() / text.substr(2)).string() : text);
      }
    }
    if (const toml::node* language = kernel.get("language")) {
      const std::string name = string_of(*language);
      options.language = at_line(*language, [&] { return parse_language(name); });
    }
    const toml::node* file = kernel.get("file");
    if (file == nullptr) fail(kernel, "this [[kernel]] has no file");
    const std::string path = relative(*file);
    const std::string entry = kernel.contains("entry") ? string_of(*kernel.get("entry")) : "";
    return at_line(
        *file, [&] { return kjit::Template::from_file(path, entry, options); }, similar_file(path));
  }

  static std::string similar_file(const fs::path& path) {
    std::error_code unused;
    if (fs::exists(path, unused)) return "";
    std::vector<std::string> names;
    for (const auto& neighbour : fs::directory_iterator(fs::absolute(path).parent_path(), unused)) {
      names.push_back(neighbour.path().filename());
    }
    return suggestion(path.filename(), names);
  }

  std::vector<kjit::Target> targets_of(const toml::table& kernel, const toml::table& root) const {
    std::vector<kjit::Target> targets;
    for (const toml::node* node :
         items_of((kernel.contains("targets") ? kernel : root).get("targets"))) {
      const std::string name = string_of(*node);
      const std::string digits =
          name.substr(std::min(name.find_first_of("0123456789"), name.size()));
      const std::string hint =
          suggestion(name, {"sm_" + digits, "compute_" + digits, "gfx" + digits, "spirv64"});
      targets.push_back(at_line(*node, [&] { return kjit::Target::parse(name); }, hint));
    }
    if (!targets_.empty()) return targets_;
    if (targets.empty())
      fail(kernel, "this [[kernel]] has no targets; add targets = [\"sm_90\"], or pass --target");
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
    if (count > Manifest::most_requests)
      fail(at, "the manifest has more than a million combinations; list fewer, or split it");
    products_.push_back(std::move(product));
  }

  void read_kernel(const toml::table& kernel, const toml::table& root) {
    check_keys(kernel, {"file", "entry", "args", "defines", "combinations", "targets",
                        "include_dirs", "options", "language", "debug", "standard_headers"});
    Manifest::Product common{template_of(kernel, root), targets_of(kernel, root)};
    read_values(kernel, common);
    const toml::node* combinations = kernel.get("combinations");
    if (combinations == nullptr) return add(std::move(common), kernel);
    if (!common.arguments.empty()) fail(*combinations, "give args or combinations, not both");
    if (items_of(combinations).empty())
      fail(*combinations, "an empty list leaves nothing to compile");
    for (const toml::node* combination : items_of(combinations)) {
      Manifest::Product one = common;
      if (const toml::table* table = combination->as_table()) {
        check_keys(*table, {"args", "defines"});
        read_values(*table, one);
      } else if (combination->is_string()) {
        read_text_form(*combination, one);
      } else {
        for (const toml::node* value : items_of(combination))
          one.arguments.push_back({argument_of(*value, one.source)});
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

  std::string path_;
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
  for (const std::string& name : names)
    targets.push_back(parsed("--target", name, kjit::Target::parse));
  return targets;
}

}  // namespace kcache
