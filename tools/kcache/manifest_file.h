// Reads a manifest's TOML.
#pragma once

#include <kjit/error.h>
#include <kjit/template.h>

#define TOML_HEADER_ONLY 0  // It is compiled once, with this header's source file.
#include <toml++/toml.h>

#include <map>
#include <string>
#include <vector>

namespace kcache {

/// A value where a list is expected stands for a list of one.
std::vector<const toml::node*> items_of(const toml::node* node);

/// A manifest's TOML, and what its kinds of table have in common. Every call throws
/// kjit::InvalidArgument with the file and line.
class ManifestFile {
 public:
  explicit ManifestFile(const std::string& path);

  const std::string& path() const { return path_; }
  const toml::table& root() const { return root_; }

  /// `FILE:LINE: `.
  std::string where(const toml::source_region& region) const;
  [[noreturn]] void fail(const toml::source_region& region, const std::string& why) const;
  [[noreturn]] void fail(const toml::node& at, const std::string& why) const {
    fail(at.source(), why);
  }
  /// Gives the library's errors this node's line.
  auto at_line(const toml::node& node, const auto& action, const std::string& hint = "") const try {
    return action();
  } catch (const kjit::InvalidArgument& error) {
    fail(node, error.what() + hint);
  }

  void check_keys(const toml::table& table, const std::vector<std::string>& valid) const;
  const toml::table& table_of(const toml::node& node, const std::string& expected) const;
  std::string string_of(const toml::node& node) const;
  /// A path, from the manifest's folder.
  std::string relative(const toml::node& node) const;
  /// One value of an argument or a define, as text. A list of integers is a shape.
  std::string value_of(const toml::node& node) const;
  /// One template argument. It refuses a misspelt dtype.
  std::string argument_of(const toml::node& node, const kjit::Template& source) const;
  /// Tables with the same file and settings share one, which holds one copy of the source.
  kjit::Template template_of(const toml::table& kernel) const;

 private:
  toml::table parse() const;
  std::string from_folder(const std::string& path) const;
  kjit::TemplateOptions options_of(const toml::table& kernel) const;
  bool switch_of(const toml::node* node, bool otherwise) const;

  std::string path_;
  toml::table root_;
  // The latest templates, by the table and by all that it says of them.
  mutable std::map<const toml::table*, kjit::Template> by_table_;
  mutable std::map<std::vector<std::string>, kjit::Template> by_settings_;
  mutable std::size_t template_bytes_ = 0;
};

}  // namespace kcache
