#include "linear/variants.h"

#include <algorithm>
#include <bit>

#include "core/dtypes.h"
#include "launch/plan.h"

namespace kjit::runtime {
namespace {

const DeviceInfo& device_of(const Product& product) { return info_of(product.result.runtime()); }
std::int64_t sum_bytes(const Product& product) {
  return static_cast<std::int64_t>(size_of(widened(product.result.dtype())));
}
std::int64_t bucket(std::int64_t size) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(size)));
}

/// Cuts an extent into `count` pieces as even as whole grains allow, and gives their size.
std::int64_t piece_of(std::int64_t extent, std::int64_t count, std::int64_t grain) {
  return divide_up(divide_up(extent, count), grain) * grain;
}

/// ROWS by VECTORS registers hold the sums. A packed piece is at most DEPTH deep and has at most
/// KILOBYTES. Each core gets at least TURNS tiles.
class CpuVariants final : public Variants {
  Entry entry() const override { return {"product_cpu.cu", "product_cpu"}; }

  std::vector<TuningTask::Axis> space() const override {
    return {{"ROWS", {4, 6, 8, 12}},
            {"VECTORS", {2, 3, 4}},
            {"DEPTH", {128, 256, 512, 1024}},
            {"KILOBYTES", {32, 128, 256, 384, 512, 768}},
            {"TURNS", {1, 2, 4}}};
  }

  bool allows(const Variant& v, const Product& product) const override {
    const std::int64_t sums = v["ROWS"] * v["VECTORS"];
    const std::int64_t bytes = v["KILOBYTES"] << 10;
    return (sums == 24 || sums == 12) && bytes <= device_of(product).max_shared_bytes &&
           bytes >= v["DEPTH"] * v["VECTORS"] * device_of(product).vector_bytes;
  }

  Variant default_for(const Product& product) const override {
    const DeviceInfo& device = device_of(product);
    // A CPU's driver gives the size of a core's L2 cache as that of shared memory.
    const int kilobytes = device.max_shared_bytes >= 512 << 10   ? 512
                          : device.max_shared_bytes >= 256 << 10 ? 256
                                                                 : 32;
    // AVX2 has 16 vector registers, and the others 32.
    return {{"ROWS", 6},
            {"VECTORS", device.vector_bytes == 32 ? 2 : 4},
            {"DEPTH", std::max(kilobytes, 128)},
            {"KILOBYTES", kilobytes},
            {"TURNS", 1}};
  }

  void specialize(Specialization& arguments, const Variant& v,
                  const Product& product) const override {
    arguments.add(device_of(product).vector_bytes / sum_bytes(product))
        .add(v["ROWS"])
        .add(v["VECTORS"]);
  }

  LaunchConfig tile(Problem& p, const Variant& v, const Product& product) const override {
    const DeviceInfo& device = device_of(product);
    const std::int64_t width = v["VECTORS"] * device.vector_bytes / sum_bytes(product);
    p.tile_depth = divide_up(p.k, divide_up(p.k, v["DEPTH"]));
    const std::int64_t column_bytes = p.tile_depth * sum_bytes(product);
    const std::int64_t most_columns = (v["KILOBYTES"] << 10) / column_bytes / width * width;
    const std::int64_t batches = p.batches[0] * p.batches[1];
    const std::int64_t wanted = divide_up(v["TURNS"] * device.compute_units, batches);

    // Columns are cut first, since a cut between rows makes two blocks pack the same piece.
    const std::int64_t least = divide_up(p.n, most_columns);
    const std::int64_t across =
        p.n >= wanted * 2 * width ? divide_up(least, wanted) * wanted : least;
    p.tile_columns = piece_of(p.n, across, width);
    p.tile_rows = piece_of(p.m, divide_up(wanted, divide_up(p.n, p.tile_columns)), v["ROWS"]);
    return {.shared = static_cast<std::size_t>(p.tile_columns * column_bytes)};
  }
};

Variant gpu_default(DType dtype, std::int64_t rows, std::int64_t columns, bool fills_device) {
  const std::int64_t side = fills_device && widened(dtype) == float32 ? 128 : 64;
  return {{"ROWS", std::clamp<std::int64_t>(rows, 32, side)},
          {"COLUMNS", std::clamp<std::int64_t>(columns, 32, side)},
          {"DEPTH", is_narrow(dtype) ? 32 : 8}};
}

/// A block's tile is ROWS by COLUMNS, and DEPTH deep.
class GpuVariants final : public Variants {
  Entry entry() const override { return {"product_gpu.cu", "product_gpu"}; }

  std::vector<TuningTask::Axis> space() const override {
    return {{"ROWS", {32, 64, 128}}, {"COLUMNS", {32, 64, 128}}, {"DEPTH", {8, 16, 32}}};
  }

  bool allows(const Variant& v, const Product& product) const override {
    // Tensor cores take 16 of k at once. Each tile has a margin of 2 lines, and 48 KB is the most
    // static shared memory.
    const std::int64_t room = std::min<std::int64_t>(device_of(product).max_shared_bytes, 48 << 10);
    return (v["DEPTH"] >= 16 || !is_narrow(product.result.dtype())) &&
           (v["ROWS"] + v["COLUMNS"] + 4) * v["DEPTH"] * sum_bytes(product) <= room;
  }

  Variant default_for(const Product& product) const override {
    const Problem& p = product.problem;
    const std::int64_t results = bucket(p.m) * bucket(p.n) * bucket(p.batches[0] * p.batches[1]);
    const bool fills_device = results / (128 * 128) >= device_of(product).compute_units;
    const auto with = [&](bool is_large) {
      return gpu_default(product.result.dtype(), bucket(p.m), bucket(p.n), is_large);
    };
    return with(fills_device && allows(with(true), product));
  }

  void specialize(Specialization& arguments, const Variant& v, const Product&) const override {
    arguments.add(v["ROWS"]).add(v["COLUMNS"]).add(v["DEPTH"]);
  }

  LaunchConfig tile(Problem& p, const Variant& v, const Product&) const override {
    p.tile_rows = v["ROWS"];
    p.tile_columns = v["COLUMNS"];
    p.tile_depth = p.k;  // The sums never leave their registers.
    return {.block = gpu_threads};
  }
};

}  // namespace

std::vector<Variant> gpu_defaults_for(DType dtype) {
  std::vector<Variant> all;
  for (const int rows : {32, 64, 128}) {
    for (const int columns : {32, 64, 128}) all.push_back(gpu_default(dtype, rows, columns, true));
  }
  return all;
}

const Template& Variants::source(const Product& product) const {
  return template_for(entry(), product.is_convolution ? "convolve" : "matmul",
                      product.result.dtype());
}

const Variants& Variants::of(const Runtime& runtime) {
  if (has_gpu_schedule(runtime)) {
    static const GpuVariants gpu;
    return gpu;
  }
  static const CpuVariants cpu;
  return cpu;
}

}  // namespace kjit::runtime
