#include <random>

#include "support/sandbox.h"
#include "support/verdict.h"

// A request's result, failure and warnings are those that it has alone.
namespace test {
namespace {

class Neighbours : public EachFrontend {
 protected:
  Neighbours() {
    config.memory_only = true;
    config.max_compiles = 1;
  }

  /// Returns how many different codes the batch gave.
  std::size_t expect_as_alone(const Template& source, const std::vector<Specialization>& list) {
    std::vector<Request> requests;
    requests.reserve(list.size());
    for (const Specialization& one : list) requests.push_back({source, one, target});
    if (!engine) engine.emplace(config);
    const Batch batch = engine->submit(requests);
    batch.wait();
    std::set<std::string> codes;
    for (std::size_t i = 0; i < list.size(); ++i) {
      engine->refresh();
      const std::string batched = verdict_of([&] {
        codes.emplace(batch.get(i).code());
        return batch.get(i);
      });
      EXPECT_EQ(batched, verdict_of([&] { return engine->compile(source, list[i], target); }))
          << list[i].text() << " among " << join(list, "; ", std::mem_fn(&Specialization::str))
          << '\n'
          << source.source();
    }
    engine->refresh();
    return codes.size();
  }

  std::optional<Engine> engine;
};
ON_EACH_FRONTEND(Neighbours);

constexpr std::string_view preamble = R"(
#ifdef M_PI
constexpr int has_implicit_headers = 1;
#else
constexpr int has_implicit_headers = 0;
#endif
template <int> struct Tag {};
template <class> struct Box {};
)";

Template kernel_with(std::string_view before, std::string_view body,
                     std::vector<std::string> options = {}) {
  return {concat(preamble, before,
                 "\ntemplate <class T, int N> __global__ void k(Tag<has_implicit_headers>, T*, "
                 "int* p) {\n",
                 body, "\n}"),
          "k",
          {.options = std::move(options)}};
}

TEST_P(Neighbours, LendNoHeader) {
  expect_as_alone(
      kernel_with("", ""),
      {{float32, 1}, {"uint", 1}, {float16, 1}, {"Box<__nv_bfloat16>", 1}, {bfloat16, 1}});
}

TEST_P(Neighbours, LendNoWarning) {
  expect_as_alone(kernel_with("", "*p <<= N;"), {{float32, 1}, {float32, 99}, {float32, 2}});
  for (const char* line : {"int unused;", "uint implicit = 0; (void)implicit;"}) {
    expect_as_alone(kernel_with(concat("template <class T> __device__ void f() { ", line, " }"),
                                "if constexpr (N == 1) f<T>();"),
                    {{int32, 1}, {int32, 2}});
  }
}

TEST_P(Neighbours, SilenceNoWarning) {
  expect_as_alone(
      kernel_with("static constexpr int one = 1;\nstatic __device__ int g() { return 1; }\n"
                  "template <class T> __device__ T f() { return g() + one; }",
                  "if constexpr (N == 1) *p = f<T>();"),
      {{int32, 1}, {int32, 2}});
  expect_as_alone(
      kernel_with(
          "static __device__ int f(int) { return 1; }\nstatic __device__ int unused;",
          "if constexpr (N == 1) *p = f(T());",
          target == sm_90() ? std::vector<std::string>{} : std::vector<std::string>{"-Wall"}),
      {{int32, 1}, {int32, 2}});
}

TEST_P(Neighbours, StillShareACompileIfTheSourceItselfWarnsOrNeedsAHeader) {
  EXPECT_EQ(expect_as_alone(kernel_with("#warning careful", "int unused; *p = uint(N);"),
                            {{float32, 1}, {int32, 2}}),
            target == spirv64() ? 2 : 1);
}

TEST_P(Neighbours, ChangeNothingInRandomBatches) {
  std::mt19937 random(16);
  const auto one_of = [&](const std::vector<std::string>& items) {
    return items[random() % items.size()];
  };
  for (int round = 0; round < 3; ++round) {
    const std::string before =
        one_of({"", "#warning careful", "typedef ulong Size;", "struct Float {};"});
    std::string body;
    for (int line = 0; line < 2; ++line) {
      body += one_of({"", "static_assert(N != 2);", "*p <<= 20 * N;",
                      "if constexpr (N == 3) ++count<N>;", "*p = sizeof(T);"});
    }
    std::vector<Specialization> list(4);
    for (Specialization& one : list) {
      one.add(one_of({"float32", "int32", "float64", "float16", "uint", "Float", "Box<__half>"}));
      one.add(1 + random() % 3);
    }
    expect_as_alone(kernel_with(before + "\ntemplate <int> __device__ int count;", body), list);
  }
}

}  // namespace
}  // namespace test
