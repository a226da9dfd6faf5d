#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <kjit/kjit.h>

#include <mutex>
#include <string>
#include <vector>

#include "os/folders.h"
#include "support/child.h"
#include "support/paths.h"

namespace test {

using namespace kjit;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

/// Matches text that has each of these in it.
testing::Matcher<const std::string&> Has(const std::vector<std::string>& parts);
template <class... Parts>
auto Has(const Parts&... parts) {
  return Has(std::vector<std::string>{std::string(parts)...});
}

/// The message of the `Expected` that `action` throws. Anything else fails the test.
template <class Expected>
std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

inline constexpr const char* axpy_source = R"(
template <class T, int N>
__global__ void axpy(T a, const T* x, T* y, long n) {
  const long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] * N + y[i];
})";

/// Keeps a compiler busy, with little memory: for about a second at level 25.
Template slow_template(int level);
inline Template endless_template() { return slow_template(100'000); }

inline Target spirv64() { return Target::parse("spirv64"); }
inline Target sm_90() { return Target::parse("sm_90"); }

/// Each test's own folder, cache and log.
class Sandbox : public testing::Test {
 protected:
  Sandbox();

  std::string path(const std::string& name) const { return dir_.path() + '/' + name; }
  /// Creates the file's folders, and returns its path.
  std::string write(const std::string& name, std::string_view text) const;
  std::string read(const std::string& name) const;

  /// One request by a new engine, as after a restart. Sets `stats`.
  Binary compile(const Template& source, const Specialization& specialization,
                 const Target& target);
  Outcome kcache(std::vector<std::string> arguments, std::vector<std::string> variables = {}) const;
  std::vector<std::string> warnings() const;
  /// Whether any process holds a lock in the cache.
  bool is_compiling() const;

  const Template axpy{axpy_source, "axpy", {.name = "axpy.cu"}};
  Config config;
  Stats stats;

 private:
  os::ScratchDir dir_;
  mutable std::mutex mutex_;
  std::vector<std::string> warnings_;
};

/// For a suite that runs on each of the three frontends.
class EachFrontend : public Sandbox, public testing::WithParamInterface<const char*> {
 protected:
  using Sandbox::compile;
  Binary compile(const Template& source, const Specialization& specialization = {}) {
    return compile(source, specialization, target);
  }
  const Target target = Target::parse(GetParam());
};

inline std::string parameter_name(const testing::TestParamInfo<const char*>& info) {
  return info.param;
}

#define ON_EACH_FRONTEND(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("sm_90", "gfx90a", "spirv64"), parameter_name)

}  // namespace test
