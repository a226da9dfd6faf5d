#include <CLI/CLI.hpp>
#include <iostream>

#include "command.h"
#include "output.h"
#include "spelling.h"

// CLI11 is slow to compile, so only this file uses it.
namespace kcache {
namespace {

// An empty value is most often an unset shell variable. As a filter it would match everything.
std::string refuse_empty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

void declare(CLI::App& app, const Argument& argument) {
  const bool is_positional = argument.flags.empty();
  const std::string name = is_positional ? argument.value : joined(argument.flags, ",");
  if (bool* const* flag = std::get_if<bool*>(&argument.destination)) {
    app.add_flag(name, **flag, argument.help);
    return;
  }
  CLI::Option* option = nullptr;
  if (std::string* const* value = std::get_if<std::string*>(&argument.destination)) {
    option = app.add_option(name, **value, argument.help)->check(refuse_empty);
  } else {
    // An option takes one value each time, so that `-I dir FILE` leaves FILE alone.
    option = app.add_option(name, *std::get<std::vector<std::string>*>(argument.destination),
                            argument.help)
                 ->allow_extra_args(is_positional);
  }
  option->required(argument.is_required)->type_name(is_positional ? "" : argument.value);
}

/// For the first word that the parser had no use for.
std::string refusal(const CLI::App& app, const std::vector<Listing>& listings) {
  const std::string word = app.remaining(true).at(0);
  const bool is_option = word.starts_with('-');
  std::vector<std::string> valid;
  for (const Listing& listing : listings) {
    if (app.get_subcommands().empty()) valid.emplace_back(listing.name);
    if (!is_option || !app.got_subcommand(listing.name)) continue;
    for (const Argument& option : listing.arguments.options) valid.push_back(option.flags.back());
  }
  const char* what = is_option       ? "unknown option '"
                     : valid.empty() ? "unexpected argument '"
                                     : "unknown command '";
  const std::string name = is_option ? word.substr(0, word.find('=')) : word;
  const std::string hint = name.size() > 2 ? suggestion(name, valid) : "";
  return what + name + "'" + (hint.empty() ? "; see --help" : hint);
}

/// Gives `kcache run` its command, which the parser would split at commas and search for options.
/// Returns how many words precede it.
int take_command(const std::vector<Listing>& listings, int argc, char** argv) {
  if (argc < 2 || argv[1] != std::string_view("run")) return argc;
  constexpr std::array<std::string_view, 2> options_with_values{"--report", "--trace"};
  int end = 2;
  while (end < argc && argv[end][0] == '-' && argv[end] != std::string_view("--")) {
    end += std::ranges::count(options_with_values, argv[end]) > 0 ? 2 : 1;
  }
  end = std::min(end, argc);
  const int start = end < argc && argv[end] == std::string_view("--") ? end + 1 : end;
  const Argument& command = listings.front().arguments.positionals.at(0);
  std::get<std::vector<std::string>*>(command.destination)->assign(argv + start, argv + argc);
  return end;
}

int run(int argc, char** argv) {
  const std::vector<Listing> listings = list_commands();
  CLI::App app(program_help, "kcache");
  app.set_version_flag("--version", "kcache " + version());
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  bool json = false;
  app.add_flag("--json", json, json_help);
  for (const Listing& listing : listings) {
    CLI::App& command = *app.add_subcommand(listing.name, listing.help)->group("Commands");
    for (const Argument& argument : listing.arguments.positionals) declare(command, argument);
    for (const Argument& argument : listing.arguments.options) declare(command, argument);
  }

  try {
    app.parse(take_command(listings, argc, argv), argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    // A misspelt option is the likely cause of a missing one.
    throw UsageError(app.remaining_size(true) > 0 ? refusal(app, listings)
                                                  : std::string(error.what()) + "; see --help");
  }
  for (const Listing& listing : listings) {
    if (!app.got_subcommand(listing.name)) continue;
    if (json && !listing.command->has_json()) {
      throw UsageError(std::string(listing.name) + " has no --json");
    }
    listing.command->json |= json;
    return listing.command->run();
  }
  std::cerr << app.help();
  return 2;
}

}  // namespace
}  // namespace kcache

int main(int argc, char** argv) {
  try {
    const int status = kcache::run(argc, argv);
    if (!std::cout.flush()) throw kjit::Error("can't write to stdout");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "kcache: " << kcache::printable(error.what(), true) << '\n';
    return dynamic_cast<const kcache::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
