#include <iostream>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

constexpr const char* introduction = R"(.SH SYNOPSIS
.B kcache
.I COMMAND
.RI [ ARGUMENT ]...
.br
.B kcache
.RI [ COMMAND ]
.B \-\-help
.br
.B kcache \-\-version
.SH DESCRIPTION
.B kcache
compiles CUDA C++, HIP and OpenCL C with no GPU,
into the cache that programs which use kjit read.
It also inspects, trims and ships that cache.
Results go to stdout; progress and warnings go to stderr.
.PP
A
.I SIZE
looks like 500M, 1.5G or 2GiB, and a
.I TIME
like 250ms, 30s, 12h or 30d.
.SH COMMANDS
)";

constexpr const char* ending = R"(.SH EXIT STATUS
0 for success, 1 for a failure, and 2 for wrong usage.
.SH ENVIRONMENT
.TP
.B KJIT_CACHE_DIR
The local cache.
By default it is
.I kjit
in
.B XDG_CACHE_HOME
or
.IR \(ti/.cache .
.TP
.B KJIT_REMOTE
The URL of the remote cache.
.SH SEE ALSO
In kjit's manual,
.I docs/settings.md
has every variable,
.I docs/kcache.md
the JSON fields, and
.I docs/prewarm.md
and
.I docs/tuning.md
the manifests.
)";

/// Such that what is shown can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string result;
  for (const char c : text) result += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  return result;
}

std::string bold(std::string_view text) { return "\\fB" + roff(text) + "\\fR"; }

/// With only its last flag if `is_brief`.
std::string form_of(const Argument& argument, bool is_brief) {
  std::vector<std::string> words;
  for (const std::string& flag : argument.flags) {
    if (!is_brief || &flag == &argument.flags.back()) words.push_back(bold(flag));
  }
  std::string flags = joined(words);
  if (argument.value.empty()) return flags;
  return flags + (flags.empty() ? "\\fI" : " \\fI") + roff(argument.value) + "\\fR";
}

void print_argument(const Argument& argument) {
  std::cout << ".TP\n" << form_of(argument, false) << "\n\\&" << roff(argument.help) << ".\n";
  if (argument.repeats() && !argument.flags.empty()) std::cout << "It may be repeated.\n";
}

void print_command(const Listing& listing) {
  std::cout << ".SS " << listing.name << '\n' << bold("kcache ") << bold(listing.name);
  for (const Argument& positional : listing.arguments.positionals) {
    const std::string form = form_of(positional, true) + (positional.repeats() ? "..." : "");
    std::cout << ' ' << (positional.is_required ? form : '[' + form + ']');
  }
  for (const Argument& option : listing.arguments.options) {
    if (option.is_required) std::cout << ' ' << form_of(option, true);
  }
  if (!listing.arguments.options.empty()) std::cout << " [\\fIOPTION\\fR]...";
  std::cout << "\n.PP\n" << roff(listing.help) << ".\n";
  for (const Argument& argument : listing.arguments.positionals) print_argument(argument);
  for (const Argument& argument : listing.arguments.options) print_argument(argument);
}

class Man final : public Command {
  void declare(Arguments&) override {}
  bool has_json() const override { return false; }

  int run() override {
    std::cout << R"(.TH KCACHE 1 "" "kjit )" << version() << "\"\n.nh\n.ad l\n"
              << ".SH NAME\nkcache \\- " << program_help << '\n'
              << introduction;
    for (const Listing& listing : list_commands()) print_command(listing);
    std::cout << ending;
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> make_man() { return std::make_unique<Man>(); }

}  // namespace kcache
