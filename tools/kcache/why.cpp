#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

class Why final : public Command {
  void declare(Arguments& arguments) override { what_.declare(arguments); }

  int run() override {
    const kjit::Explanation answer = kjit::Engine().explain(what_.request());
    if (json) {
      print({{"key", answer.key.str()},
             {"hit", answer.hit.has_value()},
             {"origin", answer.hit ? Json(name_of(*answer.hit)) : Json()},
             {"reasons", answer.reasons}});
    } else if (answer.hit) {
      std::cout << answer.key.str() << " hits, in the " << name_of(*answer.hit) << " tier\n";
    } else {
      std::cout << answer.key.str() << " misses:\n";
      for (const std::string& reason : answer.reasons) {
        std::cout << "  " << printable(reason) << '\n';
      }
    }
    return 0;
  }

  RequestArguments what_;
};

}  // namespace

std::unique_ptr<Command> make_why() { return std::make_unique<Why>(); }

}  // namespace kcache
