// The checks that the public handles of streams, buffers and kernels share.
#pragma once

#include <optional>
#include <string_view>

#include "core/access.h"
#include "drivers/driver.h"

namespace kjit::drivers {

[[noreturn]] void report_other_device(std::string_view what, const Resource& resource,
                                      const Context& context);

/// Throws InvalidArgument unless the resource is this device's.
inline void check_same_device(std::string_view what, const Resource& resource,
                              const Context& context) {
  if (&resource.context() != &context) report_other_device(what, resource, context);
}

/// The stream's implementation, or that of the device's default stream.
inline StreamImpl& stream_for(const std::optional<Stream>& stream, Context& context) {
  context.check_process();
  if (!stream) return *context.default_stream();
  check_same_device("the stream", *Access::data(*stream), context);
  Access::data(*stream)->note_use();
  return *Access::data(*stream);
}

/// What decides a view's alignment: its address, or its offset in a `cl_mem`.
inline std::uintptr_t position_of(const Buffer& buffer) {
  return buffer.address() != nullptr ? reinterpret_cast<std::uintptr_t>(buffer.address())
                                     : buffer.offset();
}

inline Location location_of(const Buffer& buffer) {
  return {Access::data(buffer).get(), buffer.offset()};
}

}  // namespace kjit::drivers
