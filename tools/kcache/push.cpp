#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

class Push final : public Command {
  void declare(Arguments& arguments) override {
    cache_.declare(arguments);
    which_.declare(arguments);
  }

  int run() override {
    const kjit::EntryFilter filter = which_.filter();
    kjit::RemoteCache remote = open_remote();
    const kjit::CacheUsage sent = remote.push(cache_.open(), filter);
    if (json) {
      print({{"url", remote.url()}, {"pushed", sent.entries}, {"bytes", sent.bytes}});
    } else {
      std::cout << "pushed " << format_count(sent.entries, "entry", "entries") << " with "
                << format_size(sent.bytes) << " of code to " << remote.url() << '\n';
    }
    return 0;
  }

  CacheArgument cache_;
  FilterArguments which_;
};

}  // namespace

std::unique_ptr<Command> make_push() { return std::make_unique<Push>(); }

}  // namespace kcache
