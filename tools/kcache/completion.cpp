#include <iostream>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

/// With a backslash before each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != special.npos) result += '\\';
    result += c;
  }
  return result;
}

/// As one word of any of the three shells.
std::string word_of(const std::string& text) { return '"' + escaped(text, "\"$\\") + '"'; }

Argument help_option() { return {{"-h", "--help"}, "", "Print the help", false, {}}; }

/// What may come before a command.
std::vector<Argument> program_options() {
  return {{{"--version"}, "", "Print the version", false, {}},
          {{"--json"}, "", json_help, false, {}},
          help_option()};
}

std::vector<Argument> options_of(const Listing& listing) {
  std::vector<Argument> options = listing.arguments.options;
  options.push_back(help_option());
  return options;
}

/// The last one stands for them all, in the shells that don't count arguments.
const Argument* positional_of(const Listing& listing) {
  const std::vector<Argument>& positionals = listing.arguments.positionals;
  return positionals.empty() ? nullptr : &positionals.back();
}

void bash_case(const std::string& pattern, const std::string& action) {
  std::cout << "    " << pattern << ") " << action << " ;;\n";
}

std::string bash_values(const Argument& argument) {
  if (argument.takes_file()) return "compopt -o default";
  if (argument.takes_folder()) return "compopt -o dirnames";
  return "words=" + word_of(joined(argument.choices(), " "));
}

std::string bash_flags(const std::vector<Argument>& options) {
  std::vector<std::string> flags;
  flags.reserve(options.size());
  for (const Argument& option : options) flags.push_back(option.flags.back());
  return "words=" + word_of(joined(flags, " "));
}

void print_bash(const std::vector<Listing>& listings) {
  std::cout << R"sh(_kcache() {
  local command= word words= previous=$3
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == -* ]] || { command=$word; break; }
  done
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
  case "$command $previous $2" in
)sh";
  std::vector<std::string> names;
  for (const Listing& listing : listings) {
    const std::string name = names.emplace_back(listing.name);
    for (const Argument& option : listing.arguments.options) {
      if (option.value.empty()) continue;
      for (const std::string& flag : option.flags) {
        bash_case(word_of(joined({name, flag, ""}, " ")) + '*', bash_values(option));
      }
    }
    bash_case(word_of(name + ' ') + "*\" -\"*", bash_flags(options_of(listing)));
    if (const Argument* positional = positional_of(listing)) {
      bash_case(word_of(name + ' ') + '*', bash_values(*positional));
    }
  }
  bash_case(R"(" "*" -"*)", bash_flags(program_options()));
  bash_case(R"(" "*)", "words=" + word_of(joined(names, " ")));
  std::cout << R"sh(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -F _kcache kcache
)sh";
}

std::string zsh_values(const Argument& argument) {
  const std::string message = ':' + argument.value + ':';
  if (argument.takes_file()) return message + "_files";
  if (argument.takes_folder()) return message + "_files -/";
  return message + (argument.choices().empty() ? " " : '(' + joined(argument.choices(), " ") + ')');
}

/// Continues a call of `_arguments`.
void print_zsh_options(const std::vector<Argument>& options) {
  for (const Argument& option : options) {
    const std::string times = option.repeats() ? "*" : '(' + joined(option.flags, " ") + ')';
    for (const std::string& flag : option.flags) {
      std::string spec = times + flag;
      if (!option.value.empty()) spec += flag.starts_with("--") ? '=' : '+';
      spec += '[' + escaped(option.help, "[]") + ']';
      if (!option.value.empty()) spec += zsh_values(option);
      std::cout << " \\\n      " << word_of(spec);
    }
  }
}

void print_zsh(const std::vector<Listing>& listings) {
  std::cout << "#compdef kcache\n_kcache() {\n"
               "  local context state state_descr line\n  typeset -A opt_args\n"
               "  local -a names=(\n";
  for (const Listing& listing : listings) {
    std::cout << "    " << word_of(joined({listing.name, listing.help}, ":")) << '\n';
  }
  std::cout << "  )\n  _arguments ':command:{_describe command names}' '*::argument:->rest'";
  print_zsh_options(program_options());
  std::cout << " && return\n  [[ $state == rest ]] || return\n  case $words[1] in\n";
  for (const Listing& listing : listings) {
    std::cout << "    " << listing.name << ") _arguments";
    print_zsh_options(options_of(listing));
    for (const Argument& positional : listing.arguments.positionals) {
      std::cout << " \\\n      "
                << word_of((positional.repeats() ? "*" : "") + zsh_values(positional));
    }
    std::cout << " ;;\n";
  }
  std::cout << R"sh(  esac
}
# zsh either loads this file from its fpath, to complete at once, or sources it.
if [[ $funcstack[1] == _kcache ]]; then _kcache "$@"; else compdef _kcache kcache; fi
)sh";
}

std::string fish_values(const Argument& argument) {
  if (argument.takes_file()) return " -F";
  if (argument.takes_folder()) return " -f -a '(__fish_complete_directories)'";
  return " -f -a " + word_of(joined(argument.choices(), " "));
}

void print_fish_options(const std::string& start, const std::vector<Argument>& options) {
  for (const Argument& option : options) {
    std::cout << start;
    for (const std::string& flag : option.flags) {
      std::cout << (flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1));
    }
    if (!option.value.empty()) std::cout << " -r" << fish_values(option);
    std::cout << " -d " << word_of(option.help) << '\n';
  }
}

void print_fish(const std::vector<Listing>& listings) {
  std::cout << R"sh(function __kcache_command_is
    set -l words (string match -v -- '-*' (commandline -opc))
    test "$words[2]" = "$argv"
end
)sh";
  const std::string first = "complete -c kcache -n __kcache_command_is";
  print_fish_options(first, program_options());
  for (const Listing& listing : listings) {
    std::cout << first << " -f -a " << listing.name << " -d " << word_of(listing.help) << '\n';
    const std::string start =
        std::string("complete -c kcache -n '__kcache_command_is ") + listing.name + "'";
    const Argument* positional = positional_of(listing);
    if (positional == nullptr || !positional->takes_file()) {
      std::cout << start << (positional != nullptr ? fish_values(*positional) : " -f") << '\n';
    }
    print_fish_options(start, options_of(listing));
  }
}

class Completion final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("bash|zsh|fish", &shell_, "The shell", true);
  }
  bool has_json() const override { return false; }

  int run() override {
    const auto print = shell_ == "bash"   ? print_bash
                       : shell_ == "zsh"  ? print_zsh
                       : shell_ == "fish" ? print_fish
                                          : nullptr;
    if (print == nullptr) {
      throw UsageError("unknown shell '" + shell_ + "'; valid: bash, zsh, fish");
    }
    print(list_commands());
    return 0;
  }

  std::string shell_;
};

}  // namespace

std::unique_ptr<Command> make_completion() { return std::make_unique<Completion>(); }

}  // namespace kcache
