#include <iostream>

#include "command.h"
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
  bool has_json() const override { return false; }

  int run() override {
    for (const auto& [name, value] : kjit::run::variables()) {
      std::cout << "export " << name << '=' << shell_quoted(value) << '\n';
    }
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> make_env() { return std::make_unique<Env>(); }

}  // namespace kcache
