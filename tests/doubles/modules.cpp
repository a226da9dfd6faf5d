#include <elf.h>

#include <algorithm>
#include <cstring>

#include "gpu.h"

// Modules and launches.
namespace doubles {
namespace {

bool runs_on(const Image& image, const std::string& device) {
  if (!device.starts_with("sm_")) {
    const std::string processor = image.architecture.substr(0, image.architecture.find(':'));
    return device.starts_with(processor + ':') &&
           device.find(image.architecture.substr(processor.size())) != device.npos;
  }
  if (!image.architecture.starts_with("sm_")) return false;
  const int code = std::stoi(image.architecture.substr(3));
  const int card = std::stoi(device.substr(3));
  // The programming guide: binary compatibility doesn't hold for Tegra, nor between it and the
  // rest.
  const auto is_tegra = [](int number) {
    return std::ranges::count(std::array{53, 62, 72, 87, 101, 110}, number) != 0;
  };
  if (!image.is_ptx && (is_tegra(code) || is_tegra(card))) return code == card;
  return code <= card && (image.is_ptx || code / 10 == card / 10);
}

unsigned volume(const std::array<unsigned, 3>& extents) {
  return extents[0] * extents[1] * extents[2];
}

}  // namespace

void Gpu::load(void** module, const void* bytes) {
  check_safe("loading");
  ++control.loads;
  if (control.refuse_next_loads > 0) {
    --control.refuse_next_loads;
    throw static_cast<Status>(control.refusal);
  }
  auto image = Image::read(bytes);
  if (!image) refuse(invalid_image, "loaded a damaged binary");
  if (!runs_on(*image, control.architecture)) {
    refuse(wrong_architecture, "loaded " + image->architecture);
  }
  if (image->ptx_version > control.driver_version) {
    refuse(ptx_too_new, "loaded PTX newer than the driver");
  }
  create("module", module);
  objects_[*module]->image = std::move(*image);
  objects_[*module]->source = static_cast<const char*>(bytes);
}

void Gpu::function(void** handle, void* module, const char* name) {
  const Pointer owner = find("module", module);
  if (!owner->image.kernels.contains(name)) refuse(not_found, std::string("no kernel ") + name);
  const Pointer object = make("function");
  object->module = owner;
  object->name = name;
  objects_[*handle = object.get()] = object;
}

void Gpu::variable(void** address, std::size_t* size, void* module, const char* name) {
  const Pointer owner = find("module", module);
  if (!owner->image.variables.contains(name)) refuse(not_found, std::string("no variable ") + name);
  *address = owner->image.variables[name].data();
  *size = owner->image.variables[name].size();
}

void Gpu::static_shared(int* bytes, void* function) {
  const Pointer object = find("function", function);
  *bytes = static_cast<int>(object->module.lock()->image.kernels[object->name].shared_bytes);
}

void Gpu::allow_shared(void* function, int bytes) {
  find("function", function)->dynamic_shared = static_cast<unsigned>(bytes);
}

void Gpu::allow_large_clusters(void* function) { find("function", function)->largest_cluster = 16; }

void Gpu::launch(void* function, LaunchRecord record, void* stream, void** values) {
  const Pointer object = find("function", function);
  const Pointer module = object->module.lock();
  const Image::Kernel& kernel = module->image.kernels[object->name];
  if (std::ranges::count(record.grid, 0U) > 0 || std::ranges::count(record.block, 0U) > 0) {
    refuse(invalid_value, "launched an empty grid or block");
  }
  if (std::max(record.grid[1], record.grid[2]) > 65535 || volume(record.block) > 1024 ||
      volume(record.cluster) > object->largest_cluster) {
    refuse(invalid_value, "launched too large a grid, block or cluster");
  }
  if (record.shared + kernel.shared_bytes > rules_.shared_without_opt_in &&
      record.shared > object->dynamic_shared) {
    refuse(invalid_value, "used large shared memory without opting in");
  }
  if (record.cooperative &&
      volume(record.grid) > multiprocessors * occupancy(volume(record.block))) {
    throw cooperative_too_large;
  }
  std::vector<Pointer> uses;
  for (const auto& [position, place] : kernel.parameters) {
    if (void* address = nullptr; place.second == sizeof address) {
      std::memcpy(static_cast<void*>(&address), values[position], sizeof address);
      uses.push_back(holder(address, 1));
    }
    record.parameters.resize(place.first + place.second);
    std::memcpy(record.parameters.data() + place.first, values[position], place.second);
  }
  for (auto& [name, bytes] : module->image.variables) record.variables[name] = bytes.data();

  std::function<void(const LaunchRecord&)> body;
  for (const auto& [part, emulation] : control.kernels) {
    if (object->name.find(part) == std::string::npos) continue;
    if (emulation.parameter_bytes != record.parameters.size()) {
      refuse(invalid_value, "wrong parameter layout");
    }
    body = emulation.run;
  }
  enqueue(
      *find("stream", stream),
      [this, code = module, body, record] {
        if (code->is_destroyed) {
          violation(invalid_handle, "unloaded a module whose kernel was still to run");
        } else if (rules_.keeps_images && std::memcmp(code->source, ELFMAG, SELFMAG) != 0) {
          violation(invalid_image, "freed the bytes of a module whose kernel was still to run");
        } else if (body) {
          body(record);
        }
      },
      uses);
  ++control.launches;
  control.last_launch = std::move(record);
}

}  // namespace doubles
