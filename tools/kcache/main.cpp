#include <CLI/CLI.hpp>
#include <iostream>

#include "command.h"
#include "output.h"

namespace kcache {

void Arguments::flag(const char* names, bool& value, const char* help) {
  app_.add_flag(names, value, help);
}

// An empty value is most often an unset shell variable. As a filter it would match everything.
static std::string refuse_empty(const std::string& text) {
  return text.empty() ? "it is empty" : "";
}

void Arguments::option(const char* names, std::string& value, const char* help, bool required) {
  app_.add_option(names, value, help)->required(required)->check(refuse_empty);
}

void Arguments::option(const char* names, std::vector<std::string>& values, const char* help,
                       bool required) {
  // An option takes one value each time, so that `-I dir FILE` leaves FILE alone.
  app_.add_option(names, values, help)->required(required)->allow_extra_args(names[0] != '-');
}

namespace {

struct Listing {
  const char* name;
  std::unique_ptr<Command> command;
  const char* help;
};

int run(int argc, char** argv) {
  const auto commands = std::to_array<Listing>({
      {"compile", make_compile(), "Compile a kernel, or find it in the cache"},
      {"why", make_why(), "Say why a kernel would miss the cache"},
      {"prewarm", make_prewarm(), "Compile every kernel of a manifest, a cache or a bundle"},
      {"tune", make_tune(), "Find the fastest variant of each kernel of a manifest"},
      {"ls", make_ls(), "List the entries"},
      {"show", make_show(), "Show all that is known of an entry"},
      {"stats", make_stats(), "Show the cache's size, hits and misses"},
      {"purge", make_purge(), "Remove entries"},
      {"verify", make_verify(), "Check the cache or a bundle"},
      {"export", make_export(), "Write entries to a bundle"},
      {"import", make_import(), "Merge bundles into the cache"},
      {"push", make_push(), "Upload entries to the remote cache"},
      {"doctor", make_doctor(), "Check the compilers, drivers, devices and caches"},
  });
  CLI::App app("Compiles GPU kernels, and looks after kjit's cache of them.", "kcache");
  app.set_version_flag("--version", "kcache " + version());
  app.require_subcommand(0, 1);
  bool json = false;
  app.add_flag("--json", json, "Print the result as JSON");
  for (const Listing& listing : commands) {
    Arguments arguments(*app.add_subcommand(listing.name, listing.help));
    listing.command->declare(arguments);
    arguments.flag("--json", listing.command->json, "Print the result as JSON");
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw UsageError(std::string(error.what()) + "; see --help");
  }
  for (const Listing& listing : commands) {
    if (!app.got_subcommand(listing.name)) continue;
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
