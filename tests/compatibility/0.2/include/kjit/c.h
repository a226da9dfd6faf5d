#pragma once

// kjit for C99, and for any language that calls C. docs/c.md has an example, and the C++
// headers give each call's meaning in full.
//
// - A call that can fail returns a status, and on failure sets the handle that it makes to null.
// - Handles may be shared between threads, and destroyed in any order. Destroying null is harmless.
// - A struct starts with its own size: `kjit_launch_config config = {.size = sizeof config}`. Zero
//   is each field's default, except a launch's rank, and later releases only append fields.

#include <kjit/embedded.h>
#include <kjit/export.h>
#include <kjit/version.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The library's `KJIT_VERSION`, which may be later than this header's.
KJIT_API uint32_t kjit_version(void);

/// One for each class in <kjit/error.h>. Later releases may add more.
typedef int32_t kjit_status;
enum {
  KJIT_OK,
  KJIT_ERROR,
  KJIT_INVALID_ARGUMENT,
  KJIT_COMPILE_ERROR,
  KJIT_COMPILER_FAILURE,
  KJIT_TOOLCHAIN_ERROR,
  KJIT_COMPILE_FORBIDDEN,
  KJIT_CANCELLED,
  KJIT_DEVICE_ERROR,
  KJIT_OUT_OF_MEMORY,  ///< The device's or the host's.
  KJIT_CACHE_ERROR
};

/// Of this thread's last failure, with any compiler's log. Valid until its next failure.
KJIT_API const char* kjit_error_message(void);

typedef struct kjit_engine kjit_engine;
typedef struct kjit_template kjit_template;
typedef struct kjit_binary kjit_binary;
typedef struct kjit_device kjit_device;
typedef struct kjit_stream kjit_stream;
typedef struct kjit_buffer kjit_buffer;
typedef struct kjit_kernel kjit_kernel;
typedef struct kjit_module kjit_module;
typedef struct kjit_outputs kjit_outputs;

// Engines and their caches

enum { KJIT_POLICY_ALLOW = 1, KJIT_POLICY_WARN, KJIT_POLICY_FORBID };
enum { KJIT_LOG_DEBUG = 1, KJIT_LOG_INFO, KJIT_LOG_WARNING, KJIT_LOG_ERROR, KJIT_LOG_OFF };

/// A field left zero takes its value from the environment.
typedef struct kjit_engine_options {
  size_t size;
  const char* cache_dir;
  uint64_t max_cache_size;
  const char* const* bundles;  ///< Ends with a null, as every list of texts here does.
  int32_t compile_policy;
  int32_t log_level;
  /// Receives messages one at a time, on any thread, until the engine is destroyed.
  void (*log)(void* log_data, int32_t level, const char* message);
  void* log_data;
} kjit_engine_options;

/// Options may be null, here and below.
KJIT_API kjit_status kjit_engine_create(const kjit_engine_options* options, kjit_engine** engine);
KJIT_API void kjit_engine_destroy(kjit_engine* engine);
/// Forgets what is in memory, so that the next requests look at headers and compilers again.
KJIT_API kjit_status kjit_engine_refresh(kjit_engine* engine);
/// By its name in <kjit/stats.h>, such as `compiles`.
KJIT_API kjit_status kjit_engine_counter(kjit_engine* engine, const char* name, uint64_t* value);

/// Whether the kernel is stored. It compiles nothing.
KJIT_API kjit_status kjit_cache_contains(kjit_engine* engine, const kjit_template* source,
                                         const char* specialization, const char* target,
                                         int32_t* contains);
KJIT_API kjit_status kjit_cache_export(kjit_engine* engine, const char* bundle);
KJIT_API kjit_status kjit_cache_import(kjit_engine* engine, const char* bundle);
/// Removes the least recently used entries until the local cache fits. Zero empties it.
KJIT_API kjit_status kjit_cache_shrink(kjit_engine* engine, uint64_t max_bytes);

// Any bytes

/// Calls `build` only if no tier has this key. That adds to the outputs that it is given, and
/// returns KJIT_OK, or else the status that this call is to return.
KJIT_API kjit_status kjit_cached(kjit_engine* engine, const char* name_space, const void* key,
                                 size_t key_size,
                                 kjit_status (*build)(void* data, kjit_outputs* outputs),
                                 void* data, kjit_outputs** outputs);
/// Copies the bytes. A null name is the empty one, which is for a result with only one output.
KJIT_API kjit_status kjit_outputs_add(kjit_outputs* outputs, const char* name, const void* bytes,
                                      size_t size);
/// The bytes live as long as the handle.
KJIT_API kjit_status kjit_outputs_get(const kjit_outputs* outputs, const char* name,
                                      const void** bytes, size_t* size);
/// In the order of the names. Null past the last.
KJIT_API const char* kjit_outputs_name(const kjit_outputs* outputs, size_t index);
KJIT_API void kjit_outputs_destroy(kjit_outputs* outputs);

// Templates and binaries

typedef struct kjit_template_options {
  size_t size;
  const char* entry;
  const char* name;  ///< Its extension gives the language.
  const char* const* include_dirs;
  const char* const* options;
  const kjit_file* headers;  ///< Held in memory.
} kjit_template_options;

KJIT_API kjit_status kjit_template_from_source(const char* text,
                                               const kjit_template_options* options,
                                               kjit_template** source);
KJIT_API kjit_status kjit_template_from_file(const char* path, const kjit_template_options* options,
                                             kjit_template** source);
KJIT_API kjit_status kjit_template_from_embedded(const kjit_file* files, const char* path,
                                                 const kjit_template_options* options,
                                                 kjit_template** source);
/// Calls `generate` only if no cache has this name and version. It returns null to fail, or a text
/// that lives until this call returns.
KJIT_API kjit_status kjit_template_from_generator(kjit_engine* engine, const char* name,
                                                  const char* version,
                                                  const char* (*generate)(void* data), void* data,
                                                  const kjit_template_options* options,
                                                  kjit_template** source);
KJIT_API void kjit_template_destroy(kjit_template* source);

/// `specialization` is the text form, such as `float32,4,BLOCK=128`, or null.
KJIT_API kjit_status kjit_compile(kjit_engine* engine, const kjit_template* source,
                                  const char* specialization, const char* target,
                                  kjit_binary** binary);
/// A ready cubin, hsaco or SPIR-V module. The bytes are copied.
KJIT_API kjit_status kjit_binary_from_bytes(const void* bytes, size_t size, kjit_binary** binary);
KJIT_API kjit_status kjit_binary_from_file(const char* path, kjit_binary** binary);
/// Links PTX, and CUDA C++ compiled with `-rdc=true` or `-dlto`, into a cubin.
KJIT_API kjit_status kjit_link(kjit_engine* engine, kjit_binary* const* inputs, size_t count,
                               const char* target, kjit_binary** binary);

/// Its pointers live as long as the binary.
typedef struct kjit_binary_info {
  size_t size;
  const void* code;
  size_t code_size;
  const char* lowered_name;  ///< Null unless it has exactly one kernel.
  const char* log;
} kjit_binary_info;

KJIT_API kjit_status kjit_binary_describe(const kjit_binary* binary, kjit_binary_info* info);
KJIT_API void kjit_binary_destroy(kjit_binary* binary);

// Devices, streams and memory. A null stream is the device's default one.

enum { KJIT_CUDA = 1, KJIT_HIP, KJIT_OPENCL };

/// Null means `auto`.
KJIT_API kjit_status kjit_device_open(const char* name, kjit_device** device);
/// The host's `CUcontext`, or its `cl_context` and a `cl_device_id` or null.
KJIT_API kjit_status kjit_device_adopt(int32_t backend, void* context, void* id,
                                       kjit_device** device);
KJIT_API kjit_status kjit_device_native(const kjit_device* device, void** context);
/// Such as `sm_90`, as `kjit_compile` takes it. The text lives as long as this handle.
KJIT_API kjit_status kjit_device_target(const kjit_device* device, const char** target);
KJIT_API kjit_status kjit_device_synchronize(const kjit_device* device);
KJIT_API void kjit_device_destroy(kjit_device* device);

KJIT_API kjit_status kjit_stream_create(const kjit_device* device, kjit_stream** stream);
/// The host's `CUstream`, `hipStream_t` or in-order `cl_command_queue`.
KJIT_API kjit_status kjit_stream_adopt(const kjit_device* device, void* native,
                                       kjit_stream** stream);
KJIT_API kjit_status kjit_stream_native(const kjit_stream* stream, void** native);
KJIT_API kjit_status kjit_stream_synchronize(const kjit_stream* stream);
KJIT_API void kjit_stream_destroy(kjit_stream* stream);

/// `dtype` is a name, such as `float32`.
KJIT_API kjit_status kjit_buffer_allocate(const kjit_device* device, const char* dtype,
                                          size_t count, kjit_buffer** buffer);
/// `release` is called once with `data`, on any thread, when the buffer is destroyed and the
/// work that kjit knows of has ended; and never if this call fails. If it is null nothing waits,
/// and the host must keep the memory for that long.
KJIT_API kjit_status kjit_buffer_adopt(const kjit_device* device, void* address, const char* dtype,
                                       size_t count, void (*release)(void* data), void* data,
                                       kjit_buffer** buffer);
KJIT_API kjit_status kjit_buffer_adopt_cl(const kjit_device* device, void* cl_memory,
                                          const char* dtype, kjit_buffer** buffer);
/// The device address or the `cl_mem`; the other is set to null.
KJIT_API kjit_status kjit_buffer_native(const kjit_buffer* buffer, void** address,
                                        void** cl_memory);
/// These two wait for the copy.
KJIT_API kjit_status kjit_buffer_write(const kjit_buffer* buffer, const void* host, size_t bytes,
                                       const kjit_stream* stream);
KJIT_API kjit_status kjit_buffer_read(const kjit_buffer* buffer, void* host, size_t bytes,
                                      const kjit_stream* stream);
KJIT_API void kjit_buffer_destroy(kjit_buffer* buffer);

// Kernels

KJIT_API kjit_status kjit_kernel_get(kjit_engine* engine, const kjit_template* source,
                                     const char* specialization, const kjit_device* device,
                                     kjit_kernel** kernel);
/// The same for a target of the caller's choice, such as `sm_90a`.
KJIT_API kjit_status kjit_kernel_get_for_target(kjit_engine* engine, const kjit_template* source,
                                                const char* specialization,
                                                const kjit_device* device, const char* target,
                                                kjit_kernel** kernel);
/// The same without waiting: if the kernel is not on this machine yet, it starts the work and gives
/// NULL. `target` may be NULL.
KJIT_API kjit_status kjit_kernel_try_get(kjit_engine* engine, const kjit_template* source,
                                         const char* specialization, const kjit_device* device,
                                         const char* target, kjit_kernel** kernel);

/// The last three are zero where the binary doesn't record them.
typedef struct kjit_kernel_info {
  size_t size;
  uint32_t max_threads;   ///< The largest block that it can run on its device.
  uint32_t registers;     ///< For each thread.
  uint32_t shared_bytes;  ///< Static shared memory, for each block.
  uint32_t stack_bytes;   ///< For each thread.
} kjit_kernel_info;

KJIT_API kjit_status kjit_kernel_describe(const kjit_kernel* kernel, kjit_kernel_info* info);
/// How many blocks fit on one multiprocessor at once. OpenCL doesn't tell, and fails.
KJIT_API kjit_status kjit_kernel_occupancy(const kjit_kernel* kernel, uint32_t block_threads,
                                           size_t shared, uint32_t* blocks);
KJIT_API kjit_status kjit_kernel_native(const kjit_kernel* kernel, void** function);
KJIT_API void kjit_kernel_destroy(kjit_kernel* kernel);

typedef struct kjit_launch_config {
  size_t size;
  /// How many extents of the grid and of the block are given: 1, 2 or 3. It has no default. The
  /// others count as 1, and must be 0 or 1.
  int32_t rank;
  int64_t grid[3];  ///< If a given extent is 0, nothing is launched.
  int64_t block[3];
  size_t shared;
  const kjit_stream* stream;
  int64_t cluster[3];   ///< In blocks, and of the same rank; all 0 for none. Needs sm_90.
  int32_t cooperative;  ///< Lets the whole grid synchronize. Needs CUDA.
  int32_t dependent;    ///< May start before the previous kernel ends. Needs sm_90.
} kjit_launch_config;

enum {
  KJIT_INT = 1,
  KJIT_UINT,
  KJIT_FLOAT,
  KJIT_DOUBLE,
  KJIT_BUFFER,
  KJIT_ADDRESS,
  KJIT_STRUCT,  ///< Also a half, bfloat16, float8 or complex scalar, as its bytes.
  KJIT_LOCAL_MEMORY
};

/// It comes in arrays, so it has no size of its own and never grows.
typedef struct kjit_argument {
  int32_t kind;
  union {
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
    const kjit_buffer* buffer;
    const void* address;  ///< On the device; or for a struct, on the host.
  } value;
  size_t bytes;  ///< Of a struct or of local memory.
} kjit_argument;

/// Checks the arguments and the grid, then starts the kernel and returns.
KJIT_API kjit_status kjit_launch(const kjit_kernel* kernel, const kjit_launch_config* config,
                                 const kjit_argument* arguments, size_t count);

// Modules: kernels that are loaded together, and share their variables

/// `names` lists the kernels, such as `scan<int, 4>`; null means every one that is not a template.
/// `defines` is a specialization with no template arguments, or null.
KJIT_API kjit_status kjit_module_get(kjit_engine* engine, const kjit_template* source,
                                     const char* const* names, const char* defines,
                                     const kjit_device* device, kjit_module** module);
KJIT_API kjit_status kjit_module_load(kjit_engine* engine, const kjit_binary* binary,
                                      const kjit_device* device, kjit_module** module);
KJIT_API kjit_status kjit_module_kernel(const kjit_module* module, const char* name,
                                        kjit_kernel** kernel);
/// The bytes of a `__device__` or `__constant__` variable, to read and write.
KJIT_API kjit_status kjit_module_variable(const kjit_module* module, const char* name,
                                          kjit_buffer** buffer);
KJIT_API void kjit_module_destroy(kjit_module* module);

#ifdef __cplusplus
}
#endif
