#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"
#include "run/interface/run.h"

namespace kcache {
namespace {

std::string shell_quoted(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
  return word + '\'';
}

class Env final : public Command {
  void declare(Arguments&) override {}

  int run() override {
    const auto variables = kjit::run::variables();
    if (json) {
      print(std::map(variables.begin(), variables.end()));
      return 0;
    }
    for (const auto& [name, value] : variables) {
      std::cout << "export " << name << '=' << shell_quoted(value) << '\n';
    }
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> make_env() { return std::make_unique<Env>(); }

}  // namespace kcache
