#pragma once

#include <kjit/kjit.h>

#include <atomic>
#include <random>

namespace soak {

/// Random requests to one engine, each with its result checked. Safe to share between threads.
class Work {
 public:
  /// `header_dir` is an empty folder.
  Work(kjit::Engine& engine, const std::string& header_dir);

  /// Throws if a result is wrong, or for any failure but that of a killed worker.
  void step(std::mt19937& random);

  std::atomic<std::uint64_t> launches{0};
  std::atomic<std::uint64_t> crashes{0};

 private:
  kjit::Request request(std::mt19937& random, int factor) const;
  void compile_batch(std::mt19937& random);
  void compile_wrong_source(std::mt19937& random);
  void launch(int factor);

  kjit::Engine& engine_;
  kjit::Template source_;
  kjit::Device device_ = kjit::Device::open("cpu");
  std::atomic<int> next_factor_;
  std::atomic<int> next_rare_{0};
};

}  // namespace soak
