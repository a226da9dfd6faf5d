#include "c_api/boundary.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.h"

namespace kjit::c_api {
namespace {

/// A plain pointer, since `atexit` handlers run after the thread's objects have been destroyed.
thread_local std::string* last_message = nullptr;

struct MessageOwner {
  ~MessageOwner() { delete std::exchange(last_message, nullptr); }
};

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

kjit_status status_of(const std::exception& error) {
  if (is<InvalidArgument>(error)) return KJIT_INVALID_ARGUMENT;
  if (is<CompileError>(error)) return KJIT_COMPILE_ERROR;
  if (is<CompilerFailure>(error)) return KJIT_COMPILER_FAILURE;
  if (is<ToolchainError>(error)) return KJIT_TOOLCHAIN_ERROR;
  if (is<CompileForbidden>(error)) return KJIT_COMPILE_FORBIDDEN;
  if (is<Cancelled>(error)) return KJIT_CANCELLED;
  if (is<OutOfMemory>(error) || is<std::bad_alloc>(error)) return KJIT_OUT_OF_MEMORY;
  if (is<DeviceError>(error)) return KJIT_DEVICE_ERROR;
  return is<CacheError>(error) ? KJIT_CACHE_ERROR : KJIT_ERROR;
}

void set_message(const char* function, const char* message) noexcept try {
  thread_local const MessageOwner owner;
  if (last_message == nullptr) last_message = new std::string;
  *last_message = concat(function, ": ", message);
} catch (const std::bad_alloc&) {
  if (last_message != nullptr) last_message->clear();
}

}  // namespace

kjit_status report_failure(const char* function) noexcept try {
  throw;
} catch (const std::exception& error) {
  set_message(function, error.what());
  return status_of(error);
} catch (...) {
  set_message(function, "a callback threw an exception");
  return KJIT_ERROR;
}

void refuse_null(const char* name) { throw InvalidArgument(concat(name, " is null")); }

std::vector<std::string> texts_of(const char* const* list) {
  std::vector<std::string> texts;
  for (; list != nullptr && *list != nullptr; ++list) texts.emplace_back(*list);
  return texts;
}

std::size_t size_of_struct(const void* given) {
  constexpr std::size_t largest = 4096;
  std::size_t size = 0;
  std::memcpy(&size, given, sizeof size);
  if (size == 0 || size > largest || size % sizeof size != 0) {
    throw InvalidArgument(concat("a struct's size is ", size, "; set it to its sizeof"));
  }
  return size;
}

void read_struct(const void* given, void* ours, std::size_t our_size) {
  const std::string_view bytes(static_cast<const char*>(given), size_of_struct(given));
  if (bytes.find_first_not_of('\0', our_size) != bytes.npos) {
    throw InvalidArgument("a struct sets a field that this release lacks; upgrade kjit");
  }
  std::memcpy(ours, given, std::min(bytes.size(), our_size));
}

}  // namespace kjit::c_api

uint32_t kjit_version() { return KJIT_VERSION; }

const char* kjit_error_message() {
  const std::string* message = kjit::c_api::last_message;
  return message != nullptr ? message->c_str() : "";
}
