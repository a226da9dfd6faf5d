// The C API's handles, and the boundary at which exceptions become status codes.
#pragma once

#include <kjit/c.h>
#include <kjit/engine.h>
#include <kjit/error.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

struct kjit_engine {
  kjit::Engine value;
};
struct kjit_template {
  kjit::Template value;
};
struct kjit_binary {
  kjit::Binary value;
};
struct kjit_device {
  kjit::Device value;
  kjit::Target target = value.target();
};
struct kjit_stream {
  kjit::Stream value;
};
struct kjit_buffer {
  kjit::Buffer value;
};
struct kjit_kernel {
  kjit::Kernel value;
};
struct kjit_module {
  kjit::Module value;
};

/// What every C function does on the way in and out.
namespace kjit::c_api {

/// The status of the exception that is being handled. It becomes the thread's last failure.
kjit_status report_failure(const char* function) noexcept;

kjit_status guarded(const char* function, const auto& body) noexcept try {
  body();
  return KJIT_OK;
} catch (...) {
  return report_failure(function);
}

[[noreturn]] void refuse_null(const char* name);

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return pointer;
}

/// Hands out what `make` returns, in a new handle.
template <class Handle>
kjit_status create(const char* function, Handle** out, const auto& make) {
  return guarded(function, [&] {
    *required(out, "the place for the result") = nullptr;
    *out = new Handle{make()};
  });
}

inline std::string_view text_or_empty(const char* text) { return text != nullptr ? text : ""; }
std::vector<std::string> texts_of(const char* const* list);

inline std::optional<Stream> stream_of(const kjit_stream* stream) {
  return stream != nullptr ? std::optional(stream->value) : std::nullopt;
}

/// The size that a caller's struct starts with. Throws InvalidArgument for one that can't be right.
std::size_t size_of_struct(const void* given);
/// Copies a caller's struct over a zeroed one of ours. A later release's fields must be zero.
void read_struct(const void* given, void* ours, std::size_t our_size);

template <class Struct>
Struct read_struct(const Struct* given) {
  Struct ours{};
  if (given != nullptr) read_struct(given, &ours, sizeof ours);
  return ours;
}

/// Fills as much of a caller's struct as it has room for. A later release's fields become zero.
template <class Struct>
void write_struct(Struct ours, Struct* given) {
  ours.size = size_of_struct(given);
  std::memset(given, 0, ours.size);
  std::memcpy(given, &ours, std::min(ours.size, sizeof ours));
}

/// The C constants count from 1, in the order of the C++ enumeration.
template <class Enum>
Enum enumerator(std::int32_t number, Enum last, const char* name) {
  if (number < 1 || number > static_cast<std::int32_t>(last) + 1) {
    throw InvalidArgument(std::to_string(number) + " is not a " + name);
  }
  return static_cast<Enum>(number - 1);
}

}  // namespace kjit::c_api

#define KJIT_REQUIRED(parameter) ::kjit::c_api::required(parameter, #parameter)
