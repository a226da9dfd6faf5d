#include "support/graph.h"

#include <gtest/gtest.h>

#include "core/access.h"
#include "drivers/gpu/context.h"
#include "support/gpu_double.h"

namespace test {

using namespace kjit;
using drivers::gpu::GpuContext;

namespace {

/// Calls the driver's function, by its name after `cu` or `hip`.
template <class... Arguments>
void call(const Device& device, const std::string& name, Arguments... arguments) {
  const bool is_cuda = device.info().backend == Backend::cuda;
  int (*function)(Arguments...) = nullptr;
  driver_library(is_cuda ? "cuda" : "hip")
      .require(function, ((is_cuda ? "cu" : "hip") + name).c_str());
  const GpuContext::Scope scope(static_cast<const GpuContext&>(*Access::data(device)));
  EXPECT_EQ(function(arguments...), 0) << name;
}

}  // namespace

void* create_native_stream(const Device& device, bool non_blocking) {
  void* stream = nullptr;
  call(device, device.info().backend == Backend::cuda ? "StreamCreate" : "StreamCreateWithFlags",
       &stream, non_blocking ? 1U : 0U);
  return stream;
}

void destroy_native_stream(const Stream& stream) {
  const Device device = stream.device();
  call(device, device.info().backend == Backend::cuda ? "StreamDestroy_v2" : "StreamDestroy",
       stream.native());
}

Graph::Graph(Stream stream, const std::function<void()>& work) : stream_(std::move(stream)) {
  constexpr int global_mode = 0;
  const bool is_cuda = stream_.device().info().backend == Backend::cuda;
  call(stream_.device(), is_cuda ? "StreamBeginCapture_v2" : "StreamBeginCapture", stream_.native(),
       global_mode);
  EXPECT_NO_THROW(work());
  call(stream_.device(), "StreamEndCapture", stream_.native(), &graph_);
  if (graph_ != nullptr) call(stream_.device(), "GraphInstantiateWithFlags", &ready_, graph_, 0ULL);
}

Graph::~Graph() {
  if (ready_ != nullptr) call(stream_.device(), "GraphExecDestroy", ready_);
  if (graph_ != nullptr) call(stream_.device(), "GraphDestroy", graph_);
}

void Graph::replay() const {
  if (ready_ != nullptr) call(stream_.device(), "GraphLaunch", ready_, stream_.native());
  stream_.synchronize();
}

}  // namespace test
