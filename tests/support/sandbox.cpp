#include "support/sandbox.h"

#include <cstdlib>
#include <fstream>

#include "base/text.h"
#include "os/files.h"

namespace test {

testing::Matcher<const std::string&> Has(const std::vector<std::string>& parts) {
  std::vector<testing::Matcher<const std::string&>> each;
  each.reserve(parts.size());
  for (const std::string& part : parts) each.emplace_back(testing::HasSubstr(part));
  return testing::AllOfArray(each);
}

Template slow_template(int level) {
  // Each assertion takes a moment, and stays within the compilers' limits on evaluation.
  std::string source =
      "constexpr long spin(long n) { long s = 0; while (n-- > 0) s += n % 7; return s; }\n";
  for (int i = 0; i < level; ++i) {
    source += concat("static_assert(spin(", 20000 + i % 100, ") > 0);\n");
  }
  return {source + "__global__ void slow(int* p) { *p = 1; }", "slow", {.name = "slow.cu"}};
}

Sandbox::Sandbox() {
  ::setenv("KJIT_CACHE_DIR", path("cache").c_str(), 1);
  config = Config::from_environment();
  config.log = [this](LogLevel level, std::string_view message) {
    const std::lock_guard lock(mutex_);
    // A slow machine may make any compile long enough to be reported.
    if (level >= LogLevel::warning &&
        (config.log_level < level || !contains(message, "still waiting"))) {
      warnings_.emplace_back(message);
    }
  };
}

std::string Sandbox::write(const std::string& name, std::string_view text) const {
  os::make_dirs(os::parent_dir(path(name)));
  std::ofstream(path(name), std::ios::binary) << text;
  return path(name);
}

std::string Sandbox::read(const std::string& name) const {
  return os::read_file(path(name)).value();
}

Binary Sandbox::compile(const Template& source, const Specialization& specialization,
                        const Target& target) {
  Engine engine(config);
  Binary binary = engine.compile(source, specialization, target);
  stats = engine.stats();
  return binary;
}

Outcome Sandbox::kcache(std::vector<std::string> arguments,
                        std::vector<std::string> variables) const {
  arguments.insert(arguments.begin(), built("bin/kcache"));
  variables.insert(variables.begin(), "KJIT_CACHE_DIR=" + config.cache_dir);
  return Child(arguments, variables).wait();
}

bool Sandbox::is_compiling() const {
  return !os::entries_starting(config.cache_dir + "/locks", "").empty();
}

std::vector<std::string> Sandbox::warnings() const {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

}  // namespace test
