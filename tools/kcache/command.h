// The interface of a kcache command, and the options that several share.
#pragma once

#include <kjit/kjit.h>

#include <memory>
#include <string>
#include <vector>

#include "arguments.h"

namespace kcache {

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  /// Returns the exit status. Results go to stdout, and all else to stderr.
  virtual int run() = 0;
  virtual bool has_json() const { return true; }

  bool json = false;
};

std::unique_ptr<Command> make_run();
std::unique_ptr<Command> make_env();
std::unique_ptr<Command> make_compile();
std::unique_ptr<Command> make_why();
std::unique_ptr<Command> make_prewarm();
std::unique_ptr<Command> make_tune();
std::unique_ptr<Command> make_ls();
std::unique_ptr<Command> make_show();
std::unique_ptr<Command> make_stats();
std::unique_ptr<Command> make_top();
std::unique_ptr<Command> make_misses();
std::unique_ptr<Command> make_purge();
std::unique_ptr<Command> make_verify();
std::unique_ptr<Command> make_export();
std::unique_ptr<Command> make_import();
std::unique_ptr<Command> make_push();
std::unique_ptr<Command> make_keygen();
std::unique_ptr<Command> make_doctor();
std::unique_ptr<Command> make_completion();
std::unique_ptr<Command> make_man();

/// A command, with the arguments that are bound to it.
struct Listing {
  const char* name;
  const char* help;
  std::unique_ptr<Command> command;
  Arguments arguments;
};

std::vector<Listing> list_commands();

inline constexpr const char* program_help =
    "Compile GPU kernels, and look after kjit's cache of them";
inline constexpr const char* json_help = "Print the result as JSON";

/// Sets a define from what a user typed: a dtype's own name is that dtype, unless the language has
/// a type of that name, and all else is text.
void define_as_typed(kjit::Specialization& specialization, const std::string& name,
                     const std::string& value, kjit::Language language);
kjit::Language parse_language(const std::string& name);

/// Whether a binary has no kernel because its source's are all templates, and none was named.
bool lacks_entry(const kjit::Binary& binary);
inline constexpr const char* lacks_entry_message =
    "no kernel was built; a template needs an entry and args";

/// Throws unless the settings name one.
kjit::RemoteCache open_remote();

}  // namespace kcache
