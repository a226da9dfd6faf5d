#include "base/text.h"
#include "c_api/boundary.h"

using namespace kjit;
using namespace kjit::c_api;

namespace {

Dim3 extents_of(const int64_t* given, int32_t rank, const char* name) {
  if (rank < 1 || rank > 3) {
    throw InvalidArgument(concat("the rank is ", rank, "; set it to 1, 2 or 3"));
  }
  for (int32_t i = rank; i < 3; ++i) {
    if (given[i] != 0 && given[i] != 1) {
      throw InvalidArgument(concat(name, '[', i, "] is ", given[i], ", but the rank is ", rank));
    }
  }
  return {given[0], rank > 1 ? given[1] : 1, rank > 2 ? given[2] : 1};
}

LaunchConfig config_of(const kjit_launch_config& given) {
  LaunchConfig config{.grid = extents_of(given.grid, given.rank, "grid"),
                      .block = extents_of(given.block, given.rank, "block"),
                      .shared = given.shared,
                      .stream = stream_of(given.stream),
                      .cooperative = given.cooperative != 0,
                      .dependent = given.dependent != 0};
  if (std::ranges::count(given.cluster, 0) != 3) {
    config.cluster = extents_of(given.cluster, given.rank, "cluster");
  }
  return config;
}

Argument argument_of(const kjit_argument& given, std::size_t number) {
  switch (given.kind) {
    case KJIT_INT: return given.value.i64;
    case KJIT_UINT: return given.value.u64;
    case KJIT_FLOAT: return given.value.f32;
    case KJIT_DOUBLE: return given.value.f64;
    case KJIT_BUFFER: return required(given.value.buffer, "an argument's buffer")->value;
    case KJIT_ADDRESS: return const_cast<void*>(given.value.address);
    case KJIT_STRUCT:
      return Argument::bytes(required(given.value.address, "an argument's struct"), given.bytes);
    case KJIT_LOCAL_MEMORY: return LocalMemory{given.bytes};
    default: throw InvalidArgument(concat("argument ", number, " has no valid kind"));
  }
}

}  // namespace

kjit_status kjit_kernel_get(kjit_engine* engine, const kjit_template* source,
                            const char* specialization, const kjit_device* device,
                            kjit_kernel** kernel) {
  return create(__func__, kernel, [&] {
    return KJIT_REQUIRED(engine)->value.kernel(KJIT_REQUIRED(source)->value,
                                               Specialization::parse(text_or_empty(specialization)),
                                               KJIT_REQUIRED(device)->value);
  });
}

kjit_status kjit_kernel_get_for_target(kjit_engine* engine, const kjit_template* source,
                                       const char* specialization, const kjit_device* device,
                                       const char* target, kjit_kernel** kernel) {
  return create(__func__, kernel, [&] {
    return KJIT_REQUIRED(engine)->value.kernel(
        KJIT_REQUIRED(source)->value, Specialization::parse(text_or_empty(specialization)),
        KJIT_REQUIRED(device)->value, Target::parse(KJIT_REQUIRED(target)));
  });
}

kjit_status kjit_kernel_try_get(kjit_engine* engine, const kjit_template* source,
                                const char* specialization, const kjit_device* device,
                                const char* target, kjit_kernel** kernel) {
  return guarded(__func__, [&] {
    *KJIT_REQUIRED(kernel) = nullptr;
    auto ready = KJIT_REQUIRED(engine)->value.try_kernel(
        KJIT_REQUIRED(source)->value, Specialization::parse(text_or_empty(specialization)),
        KJIT_REQUIRED(device)->value,
        target != nullptr ? std::optional(Target::parse(target)) : std::nullopt);
    if (ready) *kernel = new kjit_kernel{std::move(*ready)};
  });
}

kjit_status kjit_kernel_describe(const kjit_kernel* kernel, kjit_kernel_info* info) {
  return guarded(__func__, [&] {
    const Resources& resources = KJIT_REQUIRED(kernel)->value.info().resources;
    write_struct({.max_threads = kernel->value.max_threads(),
                  .registers = resources.registers,
                  .shared_bytes = resources.shared_bytes,
                  .stack_bytes = resources.stack_bytes},
                 KJIT_REQUIRED(info));
  });
}

kjit_status kjit_kernel_occupancy(const kjit_kernel* kernel, uint32_t block_threads, size_t shared,
                                  uint32_t* blocks) {
  return guarded(__func__, [&] {
    *KJIT_REQUIRED(blocks) = KJIT_REQUIRED(kernel)->value.occupancy(block_threads, shared);
  });
}

kjit_status kjit_kernel_native(const kjit_kernel* kernel, void** function) {
  return guarded(__func__,
                 [&] { *KJIT_REQUIRED(function) = KJIT_REQUIRED(kernel)->value.native(); });
}

void kjit_kernel_destroy(kjit_kernel* kernel) { delete kernel; }

kjit_status kjit_launch(const kjit_kernel* kernel, const kjit_launch_config* config,
                        const kjit_argument* arguments, size_t count) {
  return guarded(__func__, [&] {
    const LaunchConfig settings = config_of(read_struct(KJIT_REQUIRED(config)));
    std::vector<Argument> list;
    list.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      list.push_back(argument_of(KJIT_REQUIRED(arguments)[i], i + 1));
    }
    KJIT_REQUIRED(kernel)->value.launch(settings, list);
  });
}

kjit_status kjit_module_get(kjit_engine* engine, const kjit_template* source,
                            const char* const* names, const char* defines,
                            const kjit_device* device, kjit_module** module) {
  return create(__func__, module, [&] {
    return KJIT_REQUIRED(engine)->value.module(KJIT_REQUIRED(source)->value, texts_of(names),
                                               KJIT_REQUIRED(device)->value,
                                               Specialization::parse(text_or_empty(defines)));
  });
}

kjit_status kjit_module_load(kjit_engine* engine, const kjit_binary* binary,
                             const kjit_device* device, kjit_module** module) {
  return create(__func__, module, [&] {
    return KJIT_REQUIRED(engine)->value.load(KJIT_REQUIRED(binary)->value,
                                             KJIT_REQUIRED(device)->value);
  });
}

kjit_status kjit_module_kernel(const kjit_module* module, const char* name, kjit_kernel** kernel) {
  return create(__func__, kernel,
                [&] { return KJIT_REQUIRED(module)->value.kernel(KJIT_REQUIRED(name)); });
}

kjit_status kjit_module_variable(const kjit_module* module, const char* name,
                                 kjit_buffer** buffer) {
  return create(__func__, buffer,
                [&] { return KJIT_REQUIRED(module)->value.variable(KJIT_REQUIRED(name)); });
}

void kjit_module_destroy(kjit_module* module) { delete module; }
