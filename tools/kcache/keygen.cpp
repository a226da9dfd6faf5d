#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"
#include "remote/interface/fleet.h"

namespace kcache {
namespace {

class Keygen final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("NAME", &name_, "Writes NAME.key and NAME.pub; by default, NAME is kjit");
  }

  int run() override {
    const std::string stem = name_.ends_with(".key") || name_.ends_with(".pub")
                                 ? name_.substr(0, name_.size() - 4)
                                 : name_;
    if (stem.empty() || stem.ends_with('/'))
      throw UsageError("keygen needs a NAME for the files, and not only a folder");
    const std::string private_path = stem + ".key";
    const std::string public_path = stem + ".pub";
    const std::string public_key = kjit::remote::write_key_pair(private_path, public_path);
    if (json) {
      print({{"private_key_file", private_path},
             {"public_key_file", public_path},
             {"public_key", public_key}});
    } else {
      std::cout << "wrote " << printable(private_path)
                << ", which signs: keep it secret, and name it in KJIT_SIGNING_KEY_FILE\n"
                << "wrote " << printable(public_path)
                << ", which verifies: name it in KJIT_TRUSTED_KEYS_FILE on every node\n";
    }
    return 0;
  }

  std::string name_ = "kjit";
};

}  // namespace

std::unique_ptr<Command> make_keygen() { return std::make_unique<Keygen>(); }

}  // namespace kcache
