#include <kjit/kernel.h>

#include <array>
#include <vector>

#include "base/text.h"
#include "core/architecture.h"
#include "drivers/handles.h"
#include "drivers/module_data.h"

namespace kjit {
namespace {

using KernelData = DataOf<Kernel>;
using Extents = std::array<std::uint32_t, 3>;

std::string shown(const Dim3& d) { return concat('(', d.x, ", ", d.y, ", ", d.z, ')'); }
std::string shown(const Extents& e) { return shown(Dim3(e[0], e[1], e[2])); }

[[noreturn, gnu::cold]] void refuse(const KernelData& kernel, const auto&... why) {
  throw InvalidArgument(concat("launch ", kernel.info.name, ": ", why...));
}

/// Whether each extent is from `least` up to its limit.
bool within(const Dim3& d, std::int64_t least, const Extents& most) {
  return d.x >= least && d.y >= least && d.z >= least && d.x <= most[0] && d.y <= most[1] &&
         d.z <= most[2];
}

[[gnu::noinline]] void check_attributes(const KernelData& kernel, const LaunchConfig& config) {
  const DeviceInfo& device = kernel.context.info();
  const auto cuda = CudaArchitecture::parse(device.architecture);
  if (config.cooperative && !cuda) {
    refuse(kernel, "a cooperative launch needs CUDA, and this is ", device.id);
  }
  if ((config.cluster || config.dependent) && (!cuda || cuda->number < 90)) {
    refuse(kernel, config.cluster ? "clusters need" : "a dependent launch needs",
           " sm_90 or later, and ", device.id, " is ", device.architecture);
  }
  if (const auto& cluster = config.cluster;
      cluster && (!within(*cluster, 1, {16, 16, 16}) || config.grid.x % cluster->x != 0 ||
                  config.grid.y % cluster->y != 0 || config.grid.z % cluster->z != 0)) {
    refuse(kernel, "the grid ", shown(config.grid), " is not a whole number of clusters ",
           shown(*cluster));
  }
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_shape(const KernelData& kernel,
                                                         const LaunchConfig& config) {
  const DeviceInfo& device = kernel.context.info();
  const Dim3& block = config.block;
  if (!within(config.grid, 0, device.max_grid)) {
    refuse(kernel, "the grid ", shown(config.grid), " is outside ", device.id, "'s limit of ",
           shown(device.max_grid));
  }
  if (!within(block, 1, device.max_block)) {
    refuse(kernel, "the block ", shown(block), " is empty or outside ", device.id, "'s limit of ",
           shown(device.max_block));
  }
  if (block.x * block.y * block.z > kernel.function->max_threads) {
    refuse(kernel, "the block ", shown(block), " is past this kernel's limit of ",
           kernel.function->max_threads, " threads on ", device.id);
  }
  refuse(kernel, config.shared, " bytes of dynamic shared memory and ",
         kernel.function->static_shared_bytes, " of static are past ", device.id, "'s limit of ",
         device.max_shared_bytes);
}

inline void start(const KernelData& kernel, const LaunchConfig& config, void** values,
                  const drivers::Location* buffers) {
  const DeviceInfo& device = kernel.context.info();
  const Dim3& block = config.block;
  if (!within(config.grid, 0, device.max_grid) || !within(block, 1, device.max_block) ||
      block.x * block.y * block.z > kernel.function->max_threads ||
      config.shared > device.max_shared_bytes ||
      config.shared + kernel.function->static_shared_bytes > device.max_shared_bytes) [[unlikely]] {
    refuse_shape(kernel, config);
  }
  if (config.cluster || config.cooperative || config.dependent) check_attributes(kernel, config);
  drivers::StreamImpl& stream = drivers::stream_for(config.stream, kernel.context);
  if (config.grid.x == 0 || config.grid.y == 0 || config.grid.z == 0) return;
  kernel.function->launch({config, stream, values, buffers});
}

}  // namespace

void Kernel::launch_list(const LaunchConfig& config, const Argument* arguments,
                         std::size_t count) const {
  const auto launch_with = [&](void** values, drivers::Location* buffers) {
    data_->checker.lay_out(arguments, count, values, buffers);
    start(*data_, config, values, buffers);
  };
  constexpr std::size_t most_on_stack = 64;
  if (count <= most_on_stack) [[likely]] {
    std::array<void*, most_on_stack> values;
    std::array<drivers::Location, most_on_stack> buffers;
    launch_with(values.data(), buffers.data());
  } else {
    launch_with(std::vector<void*>(count).data(), std::vector<drivers::Location>(count).data());
  }
}

void Kernel::launch_unchecked(const LaunchConfig& config, void** values) const {
  start(*data_, config, values, nullptr);
}

const KernelInfo& Kernel::info() const { return data_->info; }
const Binary& Kernel::binary() const { return data_->module.binary; }
Device Kernel::device() const { return data_->module.device; }
std::uint32_t Kernel::max_threads() const { return data_->function->max_threads; }
void* Kernel::native() const { return data_->function->native(); }

std::uint32_t Kernel::occupancy(std::uint32_t block_threads, std::size_t shared) const {
  data_->context.check_process();
  if (block_threads == 0) throw InvalidArgument("occupancy: the block is empty");
  const std::size_t most_shared =
      data_->context.info().max_shared_bytes - data_->function->static_shared_bytes;
  if (block_threads > max_threads() || shared > most_shared) return 0;
  return data_->function->occupancy(block_threads, shared);
}

}  // namespace kjit
