#include "support/graph.h"

#include <gtest/gtest.h>

#include "core/access.h"
#include "drivers/gpu/context.h"
#include "support/gpu_double.h"

namespace test {

using namespace kjit;
using drivers::gpu::GpuContext;

template <class... Arguments>
void Graph::call(const std::string& name, Arguments... arguments) const {
  const Device device = stream_.device();
  const bool is_cuda = device.info().backend == Backend::cuda;
  int (*function)(Arguments...) = nullptr;
  driver_library(is_cuda ? "cuda" : "hip")
      .require(function, ((is_cuda ? "cu" : "hip") + name).c_str());
  const GpuContext::Scope scope(static_cast<const GpuContext&>(*Access::data(device)));
  EXPECT_EQ(function(arguments...), 0) << name;
}

Graph::Graph(Stream stream, const std::function<void()>& work) : stream_(std::move(stream)) {
  constexpr int global_mode = 0;
  const bool is_cuda = stream_.device().info().backend == Backend::cuda;
  call(is_cuda ? "StreamBeginCapture_v2" : "StreamBeginCapture", stream_.native(), global_mode);
  EXPECT_NO_THROW(work());
  call("StreamEndCapture", stream_.native(), &graph_);
  if (graph_ != nullptr) call("GraphInstantiateWithFlags", &ready_, graph_, 0ULL);
}

Graph::~Graph() {
  if (ready_ != nullptr) call("GraphExecDestroy", ready_);
  if (graph_ != nullptr) call("GraphDestroy", graph_);
}

void Graph::replay() const {
  if (ready_ != nullptr) call("GraphLaunch", ready_, stream_.native());
  stream_.synchronize();
}

}  // namespace test
