#pragma once

#include <kjit/kjit.h>

#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace kcache {

/// Wrong usage, which exits with 2.
class UsageError : public kjit::Error {
 public:
  using Error::Error;
};

/// Declares a command's arguments. It keeps CLI11, which is slow to compile, in one file.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void flag(const char* names, bool& value, const char* help);
  /// `names` is `-o,--output` for an option, or `FILE` for a positional argument.
  void option(const char* names, std::string& value, const char* help, bool required = false);
  void option(const char* names, std::vector<std::string>& values, const char* help,
              bool required = false);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  /// Returns the exit status. Results go to stdout, and all else to stderr.
  virtual int run() = 0;

  bool json = false;
};

std::unique_ptr<Command> make_compile();
std::unique_ptr<Command> make_why();
std::unique_ptr<Command> make_prewarm();
std::unique_ptr<Command> make_tune();
std::unique_ptr<Command> make_ls();
std::unique_ptr<Command> make_show();
std::unique_ptr<Command> make_stats();
std::unique_ptr<Command> make_purge();
std::unique_ptr<Command> make_verify();
std::unique_ptr<Command> make_export();
std::unique_ptr<Command> make_import();
std::unique_ptr<Command> make_push();
std::unique_ptr<Command> make_doctor();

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

/// Sets a define from what a user typed: a dtype's own name is that dtype, unless the language has
/// a type of that name, and all else is text.
void define_as_typed(kjit::Specialization& specialization, const std::string& name,
                     const std::string& value, kjit::Language language);
kjit::Language parse_language(const std::string& name);

/// Whether a binary has no kernel because its source's are all templates, and none was named.
bool lacks_entry(const kjit::Binary& binary);
inline constexpr const char* lacks_entry_message =
    "no kernel was built; a template needs an entry and args";

/// The cache or bundle at `path`, or if that is empty, the local cache.
kjit::Cache open_cache(const std::string& path);
/// Throws unless the settings name one.
kjit::RemoteCache open_remote();

}  // namespace kcache
