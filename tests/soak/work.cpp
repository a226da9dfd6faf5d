#include "work.h"

#include <numeric>

#include "base/text.h"
#include "os/files.h"

namespace soak {
namespace {

using namespace kjit;

constexpr const char* source = R"(
#include "offset.h"
template <int Factor>
__global__ void scale(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * Factor + offset;
})";

/// Factors up to this come again and again. Each of the others is asked for once.
constexpr int usual_factors = 8;
/// PoCL 3.1 never unloads a kernel that it has run. So launches go round this many rare factors,
/// slowly enough that each is evicted and built again.
constexpr int rare_launches = 24;

int between(std::mt19937& random, int low, int high) {
  return std::uniform_int_distribution(low, high)(random);
}

void check(const Binary& binary, const Request& request) {
  const std::string name = concat("scale<", request.specialization.text(), '>');
  if (binary.target() != request.target || binary.kernels().at(0).name != name ||
      !contains(binary.code(), binary.kernels()[0].lowered_name)) {
    throw std::logic_error("the wrong binary came for " + request.str());
  }
}

}  // namespace

Work::Work(Engine& engine, const std::string& header_dir)
    : engine_(engine),
      source_(source, "scale", {.include_dirs = {header_dir}}),
      next_factor_(usual_factors + 1) {
  os::replace_file(header_dir + "/offset.h", "constexpr int offset = 7;");
}

void Work::step(std::mt19937& random) try {
  const int lot = between(random, 0, 999);
  const int factor =
      between(random, 0, 49) == 0 ? next_factor_++ : between(random, 1, usual_factors);
  if (lot < 3) return compile_batch(random);
  if (lot < 6) return compile_wrong_source(random);
  if (lot < 8) return engine_.refresh();
  if (lot < 400) return launch(factor <= usual_factors ? factor : -(next_rare_++ % rare_launches));
  const Request wanted = request(random, factor);
  check(engine_.compile(wanted.source, wanted.specialization, wanted.target), wanted);
} catch (const CompilerFailure& failure) {
  if (!contains(failure.what(), "signal 9")) throw;
  ++crashes;
}

Request Work::request(std::mt19937& random, int factor) const {
  const std::array targets{"sm_90", "gfx90a", "spirv64"};
  return {source_, {factor}, Target::parse(targets[random() % targets.size()])};
}

/// One in four is dropped while it runs.
void Work::compile_batch(std::mt19937& random) {
  std::vector<Request> requests(4, request(random, 0));
  for (Request& each : requests) each.specialization = {next_factor_++};
  const Batch batch = engine_.submit(requests);
  if (random() % 4 == 0 && !batch.wait_for(std::chrono::milliseconds(20))) return;
  for (std::size_t i = 0; i < requests.size(); ++i) check(batch.get(i), requests[i]);
}

void Work::compile_wrong_source(std::mt19937& random) {
  const std::string name = concat("missing_", next_factor_++);
  try {
    engine_.compile({concat("__global__ void k() { ", name, "(); }"), "k"}, {},
                    request(random, 0).target);
  } catch (const CompileError& error) {
    if (contains(error.log(), name)) return;
  }
  throw std::logic_error("no error named " + name);
}

void Work::launch(int factor) {
  std::vector<int> numbers(256);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer in = device_.upload(numbers);
  const Buffer out = device_.allocate(int32, numbers.size());
  const Stream stream = device_.create_stream();
  engine_.kernel(source_, {factor}, device_)
      .launch({.grid = 4, .block = 64, .stream = stream}, in, out);
  stream.synchronize();
  for (int& number : numbers) number = number * factor + 7;
  if (out.to_vector<int>() != numbers) throw std::logic_error(concat("wrong result for ", factor));
  ++launches;
}

}  // namespace soak
