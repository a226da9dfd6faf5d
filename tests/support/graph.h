#pragma once

#include <kjit/device.h>

#include <functional>

namespace test {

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
  /// The driver's function, by its name after `cu` or `hip`.
  template <class... Arguments>
  void call(const std::string& name, Arguments... arguments) const;

  kjit::Stream stream_;
  void* graph_ = nullptr;
  void* ready_ = nullptr;
};

}  // namespace test
