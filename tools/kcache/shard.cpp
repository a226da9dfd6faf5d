#include "shard.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <numeric>
#include <random>

#include "arguments.h"

namespace kcache {
namespace {

struct Launcher {
  const char* rank;
  const char* count;
};

/// One that may run inside another comes first, as torchrun does under srun. Slurm also sets
/// SLURM_PROCID and SLURM_NTASKS for a batch script, which runs alone, but gives only a step a
/// count.
constexpr std::array launchers{
    Launcher{"RANK", "WORLD_SIZE"},
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    Launcher{"PMI_RANK", "PMI_SIZE"},
    Launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    Launcher{"JOB_COMPLETION_INDEX", "JOB_COMPLETIONS"},
    Launcher{"JOB_COMPLETION_INDEX", "WORLD_SIZE"},
};

std::string_view text_in(const char* variable) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? text : "";
}

bool is_set(const char* variable) { return !text_in(variable).empty(); }

std::size_t number_in(const char* variable) {
  std::string_view text = text_in(variable);
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end()) return number;
  throw kjit::InvalidArgument(std::string(variable) + " is not a whole number");
}

std::optional<Shard> launched_shard() {
  for (const auto& [rank, count] : launchers) {
    if (!is_set(rank) || !is_set(count)) continue;
    const Shard shard{number_in(rank), number_in(count)};
    if (shard.rank < shard.count) return shard;
    throw kjit::InvalidArgument(std::string(rank) + " must be less than " + count);
  }
  if (!is_set("JOB_COMPLETION_INDEX")) return std::nullopt;
  throw kjit::InvalidArgument(
      "Kubernetes gives a pod its index but no count; set JOB_COMPLETIONS to the job's "
      "completions");
}

std::optional<Shard> job_array_shard() {
  if (!is_set("SLURM_ARRAY_TASK_ID")) return std::nullopt;
  const std::size_t first = number_in("SLURM_ARRAY_TASK_MIN");
  const std::size_t step = std::max<std::size_t>(number_in("SLURM_ARRAY_TASK_STEP"), 1);
  const Shard shard{(number_in("SLURM_ARRAY_TASK_ID") - first) / step,
                    number_in("SLURM_ARRAY_TASK_COUNT")};
  if (shard.rank < shard.count &&
      (number_in("SLURM_ARRAY_TASK_MAX") - first) / step + 1 == shard.count) {
    return shard;
  }
  throw kjit::InvalidArgument("the job array's indices have gaps; give each task --shard I/N");
}

/// Neighbours compile together, so they are dealt in runs. Dealing in turn spreads the heavy ones.
std::size_t run_length(std::size_t total, std::size_t ranks) {
  return std::clamp<std::size_t>(total / ranks / 4, 1, 32);
}

}  // namespace

Shard Shard::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash != text.npos) {
    const Shard shard{parse_positive(text.substr(0, slash)) - 1U,
                      parse_positive(text.substr(slash + 1))};
    if (shard.rank < shard.count) return shard;
  }
  throw kjit::InvalidArgument("expected auto, or I/N with I from 1 to N, such as 2/8");
}

std::optional<Shard> Shard::from_launcher() {
  const std::optional<Shard> inner = launched_shard();
  const std::optional<Shard> outer = job_array_shard();
  if (!inner || !outer) return inner ? inner : outer;
  return Shard{outer->rank * inner->count + inner->rank, outer->count * inner->count};
}

std::vector<std::size_t> Shard::share_of(std::size_t total) const {
  const std::size_t run = run_length(total, count);
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < total; ++i) {
    if (i / run % count == rank) indices.push_back(i);
  }
  return indices;
}

std::vector<std::size_t> Shard::rest_of(std::size_t total) const {
  const std::size_t run = run_length(total, count);
  std::vector<std::size_t> runs((total + run - 1) / run);
  std::iota(runs.begin(), runs.end(), 0);
  std::erase_if(runs, [&](std::size_t number) { return number % count == rank; });
  std::ranges::shuffle(runs, std::mt19937_64(rank));
  std::vector<std::size_t> indices;
  for (const std::size_t number : runs) {
    for (std::size_t i = number * run; i < std::min((number + 1) * run, total); ++i) {
      indices.push_back(i);
    }
  }
  return indices;
}

}  // namespace kcache
