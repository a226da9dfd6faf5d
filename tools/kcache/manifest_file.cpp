#define TOML_IMPLEMENTATION
#include "manifest_file.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "command.h"
#include "home.h"
#include "output.h"
#include "spelling.h"

namespace kcache {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t format_version = 1;
constexpr std::size_t largest_file = 64 << 20;
constexpr int most_key_parts = 16;
/// Templates that differ each hold their source, so past this they are read again when needed.
constexpr std::size_t most_template_bytes = 16 << 20;

std::vector<std::string> dtype_names() {
  std::vector<std::string> names{"float", "double"};
  for (int i = 1; i <= static_cast<int>(kjit::float8_e5m2); ++i) {
    names.emplace_back(name_of(static_cast<kjit::DType>(i)));
  }
  return names;
}

std::string similar_file(const fs::path& path) {
  std::error_code unused;
  if (fs::exists(path, unused)) return "";
  std::vector<std::string> names;
  for (const auto& neighbour : fs::directory_iterator(fs::absolute(path).parent_path(), unused)) {
    names.push_back(neighbour.path().filename());
  }
  return suggestion(path.filename(), names);
}

/// The position of the last character of the string that starts at `open`.
std::size_t string_end(std::string_view text, std::size_t open) {
  const std::string three(3, text[open]);
  const std::string_view quotes = text.substr(open, text.substr(open).starts_with(three) ? 3 : 1);
  std::size_t at = open + quotes.size();
  while (at < text.size() && !text.substr(at).starts_with(quotes)) {
    at += text[at] == '\\' && quotes[0] == '"' ? 2U : 1U;
  }
  return std::min(text.find_first_not_of(quotes[0], at), text.size()) - 1;
}

/// toml++ bounds how deeply values nest, but a long enough `a.b.c` overflows its stack.
std::optional<toml::source_index> line_of_overlong_key(std::string_view text) {
  int parts = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') at = string_end(text, at);
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (c == ',' || c == '=' || c == '\n') parts = 1;
    if (c == '.' && ++parts > most_key_parts) {
      return static_cast<toml::source_index>(std::ranges::count(text.substr(0, at), '\n') + 1);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<const toml::node*> items_of(const toml::node* node) {
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> items;
  for (const toml::node& item : *node->as_array()) items.push_back(&item);
  return items;
}

ManifestFile::ManifestFile(const std::string& path) : path_(expand_home(path)), root_(parse()) {
  if (const toml::node* version = root_.get("version");
      version != nullptr && version->value<std::int64_t>() != format_version) {
    fail(*version, version->is_string() ? "expected a number, without quotes"
                                        : "this kjit reads manifests of version 1");
  }
  check_keys(root_, {"version", "targets", "include_dirs", "options", "kernel", "arrays", "tune"});
}

std::string ManifestFile::where(const toml::source_region& region) const {
  return path_ + ':' + std::to_string(region.begin.line) + ": ";
}

void ManifestFile::fail(const toml::source_region& region, const std::string& why) const {
  throw kjit::InvalidArgument(where(region) + why);
}

toml::table ManifestFile::parse() const try {
  std::ifstream file(path_, std::ios::binary);
  if (!file || fs::is_directory(path_)) {
    throw kjit::InvalidArgument("can't read the manifest '" + path_ + "'");
  }
  std::string text;
  for (std::array<char, 65536> block{};
       text.size() <= largest_file && file.read(block.data(), block.size()).gcount() > 0;) {
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > largest_file) {
    throw kjit::InvalidArgument(path_ + ": it is past the limit of 64 MiB");
  }
  if (text.find('\0') != text.npos) {
    throw kjit::InvalidArgument(path_ + ": it is UTF-16 or binary; save it as UTF-8");
  }
  if (const auto line = line_of_overlong_key(text)) {
    fail(toml::source_region{.begin = {*line, 1}}, "a dotted key is past the limit of 16 parts");
  }
  return toml::parse(text);
} catch (const toml::parse_error& error) {
  fail(error.source(), std::string(error.description()));
}

void ManifestFile::check_keys(const toml::table& table,
                              const std::vector<std::string>& valid) const {
  for (const auto& [key, value] : table) {
    const std::string name(key.str());
    if (std::ranges::find(valid, name) != valid.end()) continue;
    const std::string hint = suggestion(name, valid);
    fail(key.source(),
         "unknown key '" + name + "'" + (hint.empty() ? "; valid here: " + joined(valid) : hint));
  }
}

const toml::table& ManifestFile::table_of(const toml::node& node,
                                          const std::string& expected) const {
  if (!node.is_table()) fail(node, "expected " + expected);
  return *node.as_table();
}

std::string ManifestFile::string_of(const toml::node& node) const {
  if (!node.is_string()) fail(node, "expected text in quotes");
  return node.as_string()->get();
}

bool ManifestFile::switch_of(const toml::node* node, bool otherwise) const {
  if (node != nullptr && !node->is_boolean()) fail(*node, "expected true or false");
  return node != nullptr ? node->as_boolean()->get() : otherwise;
}

std::string ManifestFile::value_of(const toml::node& node) const {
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

std::string ManifestFile::argument_of(const toml::node& node, const kjit::Template& source) const {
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
  const bool is_name =
      std::ranges::all_of(value, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  if (is_name && !is_vector && !meant.empty() && meant != value && value != "uint" &&
      source.source().find(value) == value.npos) {
    fail(node, "unknown dtype '" + value + "'" + suggestion(value, dtypes));
  }
  return value;
}

std::string ManifestFile::from_folder(const std::string& path) const {
  return (fs::path(path_).parent_path() / expand_home(path)).string();
}

std::string ManifestFile::relative(const toml::node& node) const {
  return from_folder(string_of(node));
}

kjit::TemplateOptions ManifestFile::options_of(const toml::table& kernel) const {
  kjit::TemplateOptions options{.standard_headers = switch_of(kernel.get("standard_headers"), true),
                                .debug = switch_of(kernel.get("debug"), false)};
  for (const toml::table* table : {&kernel, &root_}) {
    for (const toml::node* dir : items_of(table->get("include_dirs"))) {
      options.include_dirs.push_back(relative(*dir));
      if (!fs::is_directory(options.include_dirs.back())) {
        fail(*dir, "there is no folder '" + options.include_dirs.back() + "'");
      }
    }
  }
  for (const toml::table* table : {&root_, &kernel}) {
    for (const toml::node* option : items_of(table->get("options"))) {
      const std::string text = string_of(*option);
      const bool names_folder = text.starts_with("-I") && text.size() > 2;
      options.options.push_back(names_folder ? "-I" + from_folder(text.substr(2)) : text);
    }
  }
  if (const toml::node* language = kernel.get("language")) {
    const std::string name = string_of(*language);
    options.language = at_line(*language, [&] { return parse_language(name); });
  }
  return options;
}

kjit::Template ManifestFile::template_of(const toml::table& kernel) const {
  if (const auto known = by_table_.find(&kernel); known != by_table_.end()) return known->second;
  const kjit::TemplateOptions options = options_of(kernel);
  const toml::node* file = kernel.get("file");
  if (file == nullptr) fail(kernel, "this table has no file");
  const std::string path = relative(*file);
  const std::string entry = kernel.contains("entry") ? string_of(*kernel.get("entry")) : "";

  std::vector<std::string> settings{path,
                                    entry,
                                    options.language ? std::string(name_of(*options.language)) : "",
                                    std::to_string(options.standard_headers),
                                    std::to_string(options.debug),
                                    std::to_string(options.options.size())};
  settings.insert(settings.end(), options.options.begin(), options.options.end());
  settings.insert(settings.end(), options.include_dirs.begin(), options.include_dirs.end());
  auto known = by_settings_.find(settings);
  if (known == by_settings_.end()) {
    if (template_bytes_ > most_template_bytes) {
      by_table_.clear();
      by_settings_.clear();
      template_bytes_ = 0;
    }
    kjit::Template source = at_line(
        *file, [&] { return kjit::Template::from_file(path, entry, options); }, similar_file(path));
    template_bytes_ += source.source().size();
    for (const std::string& setting : settings) template_bytes_ += 2 * (setting.size() + 32);
    known = by_settings_.emplace(std::move(settings), std::move(source)).first;
  }
  return by_table_.emplace(&kernel, known->second).first->second;
}

}  // namespace kcache
