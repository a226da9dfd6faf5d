#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

class Compile final : public Command {
  void declare(Arguments& arguments) override {
    what_.declare(arguments);
    arguments.add("-o,--output FILE", &output_, "Write the binary to this file, or - for stdout");
  }

  int run() override {
    std::error_code unused;
    if (std::filesystem::equivalent(what_.file, output_, unused)) {
      throw UsageError("-o names the source file");
    }
    if (json && output_ == "-") throw UsageError("--json and -o - both need stdout");
    const kjit::Request request = what_.request();
    const kjit::Binary binary =
        kjit::Engine().compile(request.source, request.specialization, request.target);
    if (!binary.log().empty()) std::cerr << printable(binary.log(), true) << '\n';
    if (lacks_entry(binary)) warn(lacks_entry_message);
    if (!output_.empty()) write_output(output_, binary.code());

    std::vector<std::string> names;
    for (const kjit::KernelInfo& kernel : binary.kernels()) names.push_back(kernel.name);
    if (json) {
      print({{"key", binary.key().str()},
             {"target", binary.target().str()},
             {"bytes", binary.code().size()},
             {"origin", name_of(binary.origin())},
             {"kernels", names}});
    } else if (output_ != "-") {
      Table().add({binary.key().str(), binary.target().str(), format_size(binary.code().size()),
                   std::string(name_of(binary.origin())),
                   names.size() == 1 ? names[0] : format_count(names.size(), "kernel", "kernels")});
    }
    return 0;
  }

  RequestArguments what_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_compile() { return std::make_unique<Compile>(); }

}  // namespace kcache
