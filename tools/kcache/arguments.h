// Declares and parses a command's options.
#pragma once

#include <kjit/kjit.h>

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kcache {

/// Wrong usage, which exits with 2.
class UsageError : public kjit::Error {
 public:
  using Error::Error;
};

/// The parser, `--help`, the man page and the shells' completions are all made from these.
struct Argument {
  std::vector<std::string> flags;  ///< None for a positional argument.
  std::string value;               ///< Such as `FILE` or `cuda|ptx`. Empty if it takes none.
  const char* help;
  bool is_required;
  std::variant<bool*, std::string*, std::vector<std::string>*> destination;

  bool repeats() const { return std::holds_alternative<std::vector<std::string>*>(destination); }
  bool takes_file() const { return value == "FILE" || value == "BUNDLE" || value == "MANIFEST"; }
  bool takes_folder() const { return value == "DIR"; }
  /// Empty unless `value` lists them.
  std::vector<std::string> choices() const;
};

/// What a command takes.
class Arguments {
 public:
  /// `form` is `-n,--dry-run` for a switch, `-o,--output FILE` for an option, or `FILE` for a
  /// positional argument.
  void add(std::string_view form, decltype(Argument::destination) destination, const char* help,
           bool is_required = false);

  std::vector<Argument> positionals;
  std::vector<Argument> options;
};

/// Reads an argument's value; one that is malformed is wrong usage.
template <class Parse>
auto parsed(const char* option, const std::string& text, Parse parse) try {
  return parse(text);
} catch (const kjit::InvalidArgument& error) {
  throw UsageError(std::string(option) + ": " + error.what());
}

/// Throws kjit::InvalidArgument.
unsigned parse_positive(std::string_view text);

/// The arguments that `compile` and `why` share.
struct RequestArguments {
  void declare(Arguments& arguments);
  kjit::Request request() const;

  std::string file, target, entry, args, language;
  std::vector<std::string> defines, include_dirs, options;
  bool debug = false;
  bool no_standard_headers = false;
};

/// The arguments that choose entries.
struct FilterArguments {
  void declare(Arguments& arguments);
  kjit::EntryFilter filter() const;
  bool is_empty() const { return (key + target + entry + older_than).empty(); }

  std::string key, target, entry, older_than;
};

/// A bundle or a cache folder, or by default the local cache.
struct CacheArgument {
  void declare(Arguments& arguments);
  kjit::Cache open() const { return path.empty() ? kjit::Cache() : kjit::Cache::open(path); }

  std::string path;
};

}  // namespace kcache
