#include "usage.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/text.h"
#include "os/files.h"
#include "support/child.h"

namespace soak {
namespace {

using namespace kjit;

struct Figure {
  const char* name;
  std::uint64_t Usage::* member;
  std::uint64_t slack;  ///< How far its median moves with the work that happens to be in hand.
};

constexpr auto figures = std::to_array<Figure>({
    {"host, kB", &Usage::host_kb, 4'000},
    {"largest worker, kB", &Usage::largest_worker_kb, 40'000},
    {"mappings", &Usage::mappings, 40},
    {"descriptors", &Usage::descriptors, 8},
    {"threads", &Usage::threads, 3},
    {"processes", &Usage::processes, 3},
    {"cache, kB", &Usage::cache_kb, 200},
    {"files", &Usage::files, 12},
});

/// Zero for a process that has ended.
std::uint64_t resident_kb(pid_t id) {
  const std::string usage = os::read_file(concat("/proc/", id, "/statm")).value_or("");
  const auto pages = split(usage, ' ');
  if (pages.size() < 3) return 0;
  const auto count = [&](std::size_t i) { return to_number<std::uint64_t>(pages[i]).value(); };
  return (count(1) - count(2)) * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE)) / 1000;
}

/// Adds the folder's entries to `files`, and returns their size. They may go while it looks.
std::uint64_t walk(const std::string& dir, std::uint64_t& files) {
  std::uint64_t bytes = 0;
  for (const std::string& path : os::entries_starting(dir, "")) {
    ++files;
    const auto stamp = os::stamp_of(path.c_str());
    bytes += stamp ? stamp->size : walk(path, files);
  }
  return bytes;
}

std::uint64_t median(std::span<const Usage> samples, const Figure& figure) {
  std::vector<std::uint64_t> values;
  for (const Usage& sample : samples) values.push_back(sample.*figure.member);
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

}  // namespace

Usage Usage::measure(const std::string& cache_dir, const std::string& temporary_dir) {
  const std::string maps = os::read_file("/proc/self/maps").value();
  Usage usage{.host_kb = resident_kb(::getpid()),
              .mappings = static_cast<std::uint64_t>(std::ranges::count(maps, '\n')),
              .descriptors = os::entries_starting("/proc/self/fd", "").size(),
              .threads = os::entries_starting("/proc/self/task", "").size()};
  for (const pid_t child : test::children_of(::getpid())) {
    ++usage.processes;
    usage.largest_worker_kb = std::max(usage.largest_worker_kb, resident_kb(child));
  }
  usage.cache_kb = walk(cache_dir, usage.files) / 1000;
  walk(temporary_dir, usage.files);
  return usage;
}

bool report_growth(std::span<const Usage> samples) {
  const std::size_t length = samples.size() / 4;
  std::printf("%-20s%10s%10s%10s%10s\n", "median by quarter", "warm-up", "2nd", "3rd", "4th");
  bool is_flat = true;
  for (const Figure& figure : figures) {
    std::array<std::uint64_t, 4> medians{};
    std::printf("%-20s", figure.name);
    for (std::size_t i = 0; i < medians.size(); ++i) {
      medians[i] = median(samples.subspan(i * length, length), figure);
      std::printf("%10s", concat(medians[i]).c_str());
    }
    const bool grows = medians[3] > medians[1] + figure.slack;
    std::puts(grows ? "  GROWS" : "");
    is_flat = is_flat && !grows;
  }
  return is_flat;
}

}  // namespace soak
