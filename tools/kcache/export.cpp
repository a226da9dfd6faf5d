#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"
#include "progress.h"

namespace kcache {
namespace {

class Export final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("BUNDLE", &path_, "The file to write", true);
    which_.declare(arguments);
    arguments.add("--max-size SIZE", &max_size_,
                  "Only the most recently used whose code fits this, such as 1G");
    arguments.add("--no-source", &no_source_, "Leave out the source and the headers' text");
  }

  int run() override {
    kjit::BundleOptions options{.filter = which_.filter(), .with_source = !no_source_};
    if (!max_size_.empty()) options.max_bytes = parsed("--max-size", max_size_, kjit::parse_size);
    const kjit::CacheUsage written = write(options);
    if (written.entries == 0) warn("no entry matched, so the bundle is empty");
    if (json) {
      print({{"path", path_}, {"entries", written.entries}, {"bytes", written.bytes}});
    } else {
      std::cout << "wrote " << format_count(written.entries, "entry", "entries") << " to "
                << printable(path_) << ", " << format_size(written.bytes) << '\n';
    }
    return 0;
  }

  kjit::CacheUsage write(const kjit::BundleOptions& options) const try {
    catch_interruptions();
    const kjit::Interruptible interruptible(is_interrupted);
    return kjit::Cache().export_bundle(path_, options);
  } catch (const kjit::Cancelled&) {
    throw kjit::Error("the export was interrupted, and wrote nothing");
  }

  std::string path_, max_size_;
  FilterArguments which_;
  bool no_source_ = false;
};

}  // namespace

std::unique_ptr<Command> make_export() { return std::make_unique<Export>(); }

}  // namespace kcache
