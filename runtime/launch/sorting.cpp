#include <kjit/engine.h>

#include <algorithm>
#include <bit>

#include "launch/plan.h"
#include "launch/schedules.h"

namespace kjit::runtime {
namespace {

/// As in kernels/sorting.cuh.
struct SortPass {
  std::int64_t rows, length, offset, number, is_descending;
  std::int64_t parts = 1, part_length = length, is_counting = 0;
};

/// The passes go back and forth between two copies, so that the last ends in the result.
class Sorter {
 public:
  Sorter(const Array& rows, bool is_descending, bool wants_positions)
      : rows_(rows),
        on_(rows.runtime()),
        result_(another_copy(wants_positions)),
        spare_(another_copy(wants_positions)),
        pass_{rows.size() / std::max<std::int64_t>(rows.shape().back(), 1), rows.shape().back(), 0,
              0, is_descending ? 1 : 0} {}

  SortedRows run() {
    view_of(result_.values)->storage->allocate();
    if (result_.positions) view_of(*result_.positions)->storage->allocate();
    if (rows_.size() > 0) has_gpu_schedule(on_) ? merge_on_gpu() : distribute_on_cpu();
    return result_;
  }

 private:
  SortedRows another_copy(bool wants_positions) const {
    const auto of = [&](DType dtype) { return unallocated("sort", rows_.shape(), dtype, on_); };
    return {of(rows_.dtype()), wants_positions ? std::optional(of(int64)) : std::nullopt};
  }

  void merge_on_gpu() {
    constexpr std::int64_t tile = 1024;
    constexpr std::int64_t merged_by_a_block = 8 * gpu_threads;
    const auto tiles_in_a_row = static_cast<std::uint64_t>(divide_up(pass_.length, tile));
    const std::int64_t passes = 1 + static_cast<std::int64_t>(std::bit_width(tiles_in_a_row - 1));
    for (; pass_.number < passes; ++pass_.number) {
      const bool is_merging = pass_.number > 0;
      launch({"sort_gpu.cu", "sort_gpu"}, specialization().add(is_merging),
             divide_up(rows_.size(), is_merging ? merged_by_a_block : tile), gpu_threads,
             arguments(passes));
    }
  }

  void distribute_on_cpu() {
    constexpr Entry entry{"sort_cpu.cu", "sort_cpu"};
    constexpr std::int64_t shortest_part = 1 << 16;
    constexpr std::int64_t digits = 256;
    if (is_dry(on_)) return DryRun::note(source(entry), specialization());
    const std::int64_t cores = info_of(on_).compute_units;
    pass_.part_length =
        std::max(divide_up(pass_.length, divide_up(2 * cores, pass_.rows)), shortest_part);
    pass_.parts = divide_up(pass_.length, pass_.part_length);
    const std::int64_t passes =
        pass_.parts == 1 ? 1 : static_cast<std::int64_t>(size_of(rows_.dtype()));
    Storage counts(on_, int64, pass_.parts == 1 ? 1 : pass_.rows * pass_.parts * digits);
    const auto step = [&](bool is_counting) {
      pass_.is_counting = is_counting ? 1 : 0;
      std::vector<Argument> all = arguments(passes);
      add_writable(all, spare_);
      all.emplace_back(counts.for_writing());
      launch(entry, specialization(), pass_.rows * pass_.parts, 1, std::move(all));
    };
    for (; pass_.number < passes; ++pass_.number) {
      if (pass_.parts > 1) step(true);
      step(false);
    }
  }

  static void add_writable(std::vector<Argument>& all, const SortedRows& copy) {
    all.emplace_back(view_of(copy.values)->storage->for_writing());
    all.push_back(copy.positions ? Argument(view_of(*copy.positions)->storage->for_writing())
                                 : Argument(nullptr));
  }

  /// Where this pass reads and writes.
  std::vector<Argument> arguments(std::int64_t passes) const {
    const bool ends_in_result = (passes - pass_.number) % 2 == 1;
    std::vector<Argument> all;
    if (pass_.number == 0) {
      all = {view_of(rows_)->storage->for_reading(), nullptr};
    } else {
      add_writable(all, ends_in_result ? spare_ : result_);
    }
    add_writable(all, ends_in_result ? result_ : spare_);
    return all;
  }

  const Template& source(Entry entry) const {
    return template_for(entry, result_.positions ? "argsort" : "sort", rows_.dtype());
  }
  Specialization specialization() const { return {rows_.dtype(), result_.positions.has_value()}; }

  void launch(Entry entry, const Specialization& specialization, std::int64_t tiles,
              std::int64_t block, std::vector<Argument> all) {
    pass_.offset = pass_.number == 0 ? rows_.offset() : 0;
    all.insert(all.begin(), Argument::bytes(&pass_, sizeof pass_));
    on_.engine()
        .kernel(source(entry), specialization, on_.device())
        .launch({.grid = blocks_for(on_, tiles), .block = block, .stream = on_.stream()}, all);
    ++state_of(on_).launches;
  }

  const Array& rows_;
  const Runtime& on_;
  const SortedRows result_;
  const SortedRows spare_;
  SortPass pass_;
};

}  // namespace

SortedRows run_sort(const Array& rows, bool is_descending, bool wants_positions) {
  return Sorter(rows, is_descending, wants_positions).run();
}

}  // namespace kjit::runtime
