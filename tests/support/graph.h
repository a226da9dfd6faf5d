#pragma once

#include <kjit/device.h>

#include <functional>

namespace test {

/// A stream of the host's own. One that is not `non_blocking` is ordered with the default stream.
void* create_native_stream(const kjit::Device& device, bool non_blocking);
void destroy_native_stream(const kjit::Stream& stream);

/// Plays a host that captures a graph, in the mode that forbids the most, through a GPU's driver or
/// its double. A call that fails, or a capture that was broken, fails the test.
class Graph {
 public:
  Graph(kjit::Stream stream, const std::function<void()>& work);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// Runs it on its stream, and waits.
  void replay() const;

 private:
  kjit::Stream stream_;
  void* graph_ = nullptr;
  void* ready_ = nullptr;
};

}  // namespace test
