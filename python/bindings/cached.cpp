#include <kjit/engine.h>

#include <map>

#include "templates.h"

namespace kjit::python {
namespace {

using Outputs = std::map<std::string, std::string>;

[[noreturn]] void refuse(const std::string& rule, nb::handle value) {
  throw nb::type_error(("cached: " + rule + ", not " + nb::inst_name(value).c_str()).c_str());
}

bool is_bytes(nb::handle value) {
  return PyBytes_Check(value.ptr()) || PyByteArray_Check(value.ptr()) ||
         PyMemoryView_Check(value.ptr());
}

std::string bytes_from(nb::handle value) {
  const auto bytes = nb::steal<nb::bytes>(PyBytes_FromObject(value.ptr()));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

/// Python's name for a file may have surrogates in it.
std::string text_from(nb::handle text) {
  return bytes_from(call(text.attr("encode"), "utf-8", "surrogatepass"));
}

Outputs outputs_from(nb::handle built) {
  if (is_bytes(built)) return {{"", bytes_from(built)}};
  if (!nb::isinstance<nb::dict>(built)) refuse("build must return bytes or a dict of them", built);
  Outputs outputs;
  for (const auto [name, bytes] : nb::borrow<nb::dict>(built)) {
    if (!nb::isinstance<nb::str>(name)) refuse("an output's name must be a str", name);
    if (!is_bytes(bytes)) refuse("an output must be bytes", bytes);
    if (nb::len(name) == 0) throw InvalidArgument("cached: an output's name is empty");
    outputs[text_from(name)] = bytes_from(bytes);
  }
  return outputs;
}

nb::object cached(const std::string& name_space, nb::handle key, const nb::callable& build) {
  if (!is_bytes(key) && !nb::isinstance<nb::str>(key)) refuse("the key must be str or bytes", key);
  const std::string key_bytes = is_bytes(key) ? bytes_from(key) : text_from(key);
  const Outputs outputs = released([&] {
    return default_engine()->cached(name_space, key_bytes, [&] {
      const AcquireGil gil;
      return outputs_from(call(build));
    });
  });
  const auto as_bytes = [](const std::string& bytes) {
    return nb::bytes(bytes.data(), bytes.size());
  };
  if (outputs.size() == 1 && outputs.contains("")) return as_bytes(outputs.at(""));
  nb::dict named;
  for (const auto& [name, bytes] : outputs) {
    named[call(as_bytes(name).attr("decode"), "utf-8", "surrogatepass")] = as_bytes(bytes);
  }
  return named;
}

}  // namespace

void bind_cached(nb::module_& module) {
  module.def("cached", cached, "namespace"_a, "key"_a.none(), "build"_a,
             nb::sig("def cached(namespace: str, key: str | bytes, build: Callable[[], bytes | "
                     "dict[str, bytes]]) -> typing.Any"),
             "What `build` returns, which is called only if no tier has this key.\n\n"
             "The key must stand for all that shapes the result.");
}

}  // namespace kjit::python
