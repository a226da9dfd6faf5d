// The CUDA or HIP graphs that may still use a piece of memory.
#pragma once

#include <kjit/device.h>

#include <algorithm>
#include <mutex>
#include <vector>

namespace kjit::runtime {

using detail::graph_of;
using detail::GraphRef;

/// Safe to share between threads.
class Graphs {
 public:
  /// Does nothing for null.
  void add(const GraphRef& graph) {
    if (!graph) return;
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(all_, graph) == 0) all_.push_back(graph);
  }

  /// Those that have not been destroyed.
  std::vector<GraphRef> alive() {
    const std::lock_guard lock(mutex_);
    std::erase_if(all_, [](const GraphRef& graph) { return graph->is_destroyed.load(); });
    return all_;
  }

 private:
  std::mutex mutex_;
  std::vector<GraphRef> all_;
};

}  // namespace kjit::runtime
