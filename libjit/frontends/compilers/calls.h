// What the C interfaces of NVRTC, hipRTC and nvJitLink have in common.
#pragma once

#include <kjit/binary.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "frontends/invocation.h"
#include "frontends/verbatim_outputs.h"
#include "os/shared_library.h"

namespace kjit::frontends {

/// Runs one of the pairs of calls that give a size and then the bytes. Empty if there are none.
std::string fetch(void* program, int (*get_size)(void*, std::size_t*), auto* get) {
  std::size_t size = 0;
  if (get_size == nullptr || get_size(program, &size) != 0 || size == 0) return "";
  std::string bytes(size, '\0');
  return get(program, bytes.data()) == 0 ? bytes : "";
}

inline void add_output(Compilation& compilation, Format format, std::string bytes) {
  if (!bytes.empty()) compilation.outputs.emplace_back(name_of(format), std::move(bytes));
}

/// Adds exactly what each of a library's functions such as `nvrtcGetPTX` gives, or its status.
/// `symbol_of` makes a function's name from the likes of `GetPTX`.
void add_answers(Compilation& compilation, const os::SharedLibrary& library, void* program,
                 std::span<const std::string_view> names, const auto& symbol_of) {
  for (const std::string_view name : names) {
    int (*get_size)(void*, std::size_t*) = nullptr;
    int (*get)(void*, char*) = nullptr;
    library.find(get_size, symbol_of(concat("Get", name, "Size")).c_str());
    library.find(get, symbol_of(concat("Get", name)).c_str());
    if (get_size == nullptr || get == nullptr) continue;
    std::size_t size = 0;
    int status = get_size(program, &size);
    std::string bytes(size, '\0');
    if (status == 0 && size > 0) status = get(program, bytes.data());
    compilation.outputs.emplace_back(status == 0 ? std::string(name) : outputs::refusal(name),
                                     status == 0 ? std::move(bytes) : concat(status));
  }
}

template <class T, class Projection = std::identity>
std::vector<const char*> c_strings(const std::vector<T>& items, Projection text_of = {}) {
  std::vector<const char*> pointers;
  pointers.reserve(items.size());
  for (const T& item : items) pointers.push_back(std::invoke(text_of, item).c_str());
  return pointers;
}

/// Makes a program of NVRTC or hipRTC, compiles it, and has `collect` add its outputs, also
/// after a failure.
Compilation compile_program(const auto& api, const Invocation& call, const auto& collect) {
  using Header = NamedTexts::value_type;
  void* program = nullptr;
  int status = api.create(&program, call.source.c_str(), call.name.c_str(),
                          static_cast<int>(call.headers.size()),
                          c_strings(call.headers, &Header::second).data(),
                          c_strings(call.headers, &Header::first).data());
  const auto destroy = [&](void* handle) { api.destroy(&handle); };
  const std::unique_ptr<void, decltype(destroy)> owner(program, destroy);
  for (const std::string& expression : call.name_expressions) {
    if (status == 0) status = api.add_name(program, expression.c_str());
  }

  Compilation result;
  if (status == 0) {
    status =
        api.compile(program, static_cast<int>(call.options.size()), c_strings(call.options).data());
    result.log = fetch(program, api.log_size, api.log).c_str();
  }
  for (const std::string& expression : call.name_expressions) {
    const char* lowered = "";
    if (status == 0) status = api.lowered_name(program, expression.c_str(), &lowered);
    if (status == 0) result.lowered_names.emplace_back(lowered);
  }
  result.status = status;
  if (status != 0) result.status_text = api.error_string(status);
  if (owner) collect(program, result);
  return result;
}

}  // namespace kjit::frontends
