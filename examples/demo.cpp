// One CUDA C++ template, for two dtypes and two shapes: built for NVIDIA, AMD and OpenCL, run on
// the CPU, and checked. Run it twice, and the second time it compiles nothing.
#include <kjit/kjit.h>

#include <chrono>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

namespace {

std::string origin_of(kjit::Engine& engine, const kjit::Template& code,
                      const kjit::Specialization& specialization, const char* target) try {
  return std::string(
      name_of(engine.compile(code, specialization, kjit::Target::parse(target)).origin()));
} catch (const kjit::ToolchainError&) {
  return "no compiler";  // `kcache doctor` says how to get it.
}

template <class T>
bool build_and_run(kjit::Engine& engine, const kjit::Template& row_sums, int rows, int columns) {
  const kjit::DType dtype = kjit::dtype_of<T>().value();
  const kjit::Specialization specialization{dtype, kjit::Shape{rows, columns}};
  std::printf("%-18s", specialization.str().c_str());
  for (const char* target : {"sm_90", "gfx90a", "spirv64"}) {
    std::printf("%s: %-12s", target, origin_of(engine, row_sums, specialization, target).c_str());
  }

  std::vector<T> matrix;
  std::vector<T> expected(static_cast<std::size_t>(rows));
  for (T& sum : expected) {
    for (int column = 0; column < columns; ++column) {
      matrix.push_back(static_cast<T>(matrix.size() % 7));
      sum += matrix.back();
    }
  }

  const kjit::Device device = kjit::Device::open("cpu");
  const kjit::Buffer sums = device.allocate(dtype, expected.size());
  const kjit::Kernel kernel = engine.kernel(row_sums, specialization, device);
  kernel.launch({.grid = rows, .block = 64}, device.upload(matrix), sums);

  const bool is_right = sums.to_vector<T>() == expected;
  std::printf("cpu: %s\n", is_right ? "matches the host" : "WRONG");
  return is_right;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto start = std::chrono::steady_clock::now();
  kjit::Engine engine;
  const auto row_sums =
      kjit::Template::from_file(argc > 1 ? argv[1] : "examples/row_sums.cu", "row_sums");

  bool is_right = true;
  for (const auto& [rows, columns] : {std::pair{8, 100}, std::pair{32, 1000}}) {
    is_right &= build_and_run<float>(engine, row_sums, rows, columns);
    is_right &= build_and_run<int>(engine, row_sums, rows, columns);
  }

  const kjit::Stats stats = engine.stats();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::printf("%llu compiles, %llu device builds: this run took %.3f s",
              static_cast<unsigned long long>(stats.compiles),
              static_cast<unsigned long long>(stats.device_builds), took.count());
  if (stats.saved_microseconds > 0) {
    std::printf("; compiling what it found took %.3f s",
                static_cast<double>(stats.saved_microseconds) / 1e6);
  }
  std::printf("\n");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
