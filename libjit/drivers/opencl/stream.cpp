#include "drivers/opencl/context.h"

namespace kjit::drivers::opencl {
namespace {

using namespace vendor;

class ClEvent final : public EventImpl {
 public:
  ClEvent(ClContext& context, cl_event made) : EventImpl(context), event(made), owner_(made) {}
  ~ClEvent() override {
    if (context().is_inherited()) os::abandon(owner_.release());
  }

  void synchronize() override { KJIT_CL(clWaitForEvents, 1, &event); }

  bool done() override {
    cl_int status = CL_QUEUED;
    KJIT_CL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
            nullptr);
    if (status < 0) report_opencl(status, "earlier work");
    return status == CL_COMPLETE;
  }

  double seconds_since(EventImpl& start) override {
    return static_cast<double>(end_ns() - static_cast<ClEvent&>(start).end_ns()) / 1e9;
  }

  const cl_event event;

 private:
  std::int64_t end_ns() const {
    cl_ulong time = 0;
    KJIT_CL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
    return static_cast<std::int64_t>(time);
  }

  Owned<cl_event> owner_;
};

class ClStream final : public StreamImpl {
 public:
  ClStream(ClContext& context, cl_command_queue queue)
      : StreamImpl(context), cl_(context), queue_(queue) {
    cl_.add_stream(queue_.get());
  }
  ~ClStream() override {
    if (cl_.is_inherited()) {
      os::abandon(queue_.release());
      return;
    }
    vendor::opencl().clFinish(queue_.get());  // Nothing could wait for its work afterwards.
    cl_.remove_stream(queue_.get());
  }

  void* native() override { return queue_.get(); }

  void synchronize() override {
    KJIT_CL(clFinish, queue_.get());
    cl_.check_status(queue_.get());
  }

  std::shared_ptr<EventImpl> record() override {
    cl_event event = nullptr;
    KJIT_CL(clEnqueueMarkerWithWaitList, queue_.get(), 0, nullptr, &event);
    auto recorded = std::make_shared<ClEvent>(cl_, event);
    KJIT_CL(clFlush, queue_.get());  // Or another queue could wait for it for ever.
    return recorded;
  }

  void wait(EventImpl& recorded) override {
    KJIT_CL(clEnqueueBarrierWithWaitList, queue_.get(), 1, &static_cast<ClEvent&>(recorded).event,
            nullptr);
  }

  void write(Location to, const void* from, std::size_t bytes) override {
    write_memory(queue_.get(), to, from, bytes);
  }

  void read(void* to, Location from, std::size_t bytes) override {
    read_memory(queue_.get(), to, from, bytes);
    cl_.check_status(queue_.get());
  }

  void copy(Location to, Location from, std::size_t bytes) override {
    if (address_of(to) != nullptr && address_of(from) != nullptr) {
      KJIT_CL(clEnqueueSVMMemcpy, queue_.get(), CL_FALSE, address_of(to), address_of(from), bytes,
              0, nullptr, nullptr);
    } else {
      KJIT_CL(clEnqueueCopyBuffer, queue_.get(), as_memory(from).get(), as_memory(to).get(),
              from.offset, to.offset, bytes, 0, nullptr, nullptr);
    }
  }

  void clear(Location at, std::size_t bytes) override {
    const cl_uchar zero = 0;
    // PoCL 7 crashes if this call is given other memory.
    if (static_cast<const ClAllocation*>(at.allocation)->is_from_driver) {
      KJIT_CL(clEnqueueSVMMemFill, queue_.get(), address_of(at), &zero, 1, bytes, 0, nullptr,
              nullptr);
    } else {
      KJIT_CL(clEnqueueFillBuffer, queue_.get(), as_memory(at).get(), &zero, 1, at.offset, bytes, 0,
              nullptr, nullptr);
    }
  }

 private:
  /// No call copies between shared virtual memory and a `cl_mem`, but one can wrap the other.
  Owned<cl_mem> as_memory(Location at) const {
    if (memory_of(at) == nullptr) {
      return Owned<cl_mem>(KJIT_CL_CREATE(clCreateBuffer, cl_.handle.get(), CL_MEM_USE_HOST_PTR,
                                          at.allocation->size(), at.allocation->address()));
    }
    KJIT_CL(clRetainMemObject, memory_of(at));
    return Owned<cl_mem>(memory_of(at));
  }

  ClContext& cl_;
  Owned<cl_command_queue> queue_;
};

}  // namespace

std::shared_ptr<StreamImpl> ClContext::create_stream() {
  return std::make_shared<ClStream>(
      *this, KJIT_CL_CREATE(clCreateCommandQueue, handle.get(), device, CL_QUEUE_PROFILING_ENABLE));
}

std::shared_ptr<StreamImpl> ClContext::adopt_stream(void* native) {
  auto* const queue = static_cast<cl_command_queue>(native);
  const auto query = vendor::opencl().clGetCommandQueueInfo;
  if (object_value<cl_context>(query, queue, CL_QUEUE_CONTEXT) != handle.get() ||
      object_value<cl_device_id>(query, queue, CL_QUEUE_DEVICE) != device) {
    throw InvalidArgument("adopt_stream: the queue is another context's or device's; adopt that");
  }
  if ((object_value<cl_command_queue_properties>(query, queue, CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    throw InvalidArgument("adopt_stream: the queue is out of order, and a stream runs in order");
  }
  KJIT_CL(clRetainCommandQueue, queue);
  return std::make_shared<ClStream>(*this, queue);
}

void read_memory(cl_command_queue queue, void* to, Location from, std::size_t bytes) {
  if (const void* address = address_of(from)) {
    KJIT_CL(clEnqueueSVMMemcpy, queue, CL_TRUE, to, address, bytes, 0, nullptr, nullptr);
  } else {
    KJIT_CL(clEnqueueReadBuffer, queue, memory_of(from), CL_TRUE, from.offset, bytes, to, 0,
            nullptr, nullptr);
  }
}

void write_memory(cl_command_queue queue, Location to, const void* from, std::size_t bytes) {
  if (void* address = address_of(to)) {
    KJIT_CL(clEnqueueSVMMemcpy, queue, CL_TRUE, address, from, bytes, 0, nullptr, nullptr);
  } else {
    KJIT_CL(clEnqueueWriteBuffer, queue, memory_of(to), CL_TRUE, to.offset, bytes, from, 0, nullptr,
            nullptr);
    KJIT_CL(clFinish, queue);  // A blocking write promises only that the host's bytes were taken.
  }
}

}  // namespace kjit::drivers::opencl
