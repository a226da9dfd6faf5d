#include "templates.h"

#include <kjit/engine.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include "kernels.h"

namespace kjit::python {
namespace {

using Path = std::filesystem::path;
using Strings = std::vector<std::string>;
using Headers = std::map<std::string, std::string>;

void with_value(nb::handle value, const auto& use) {
  // A scalar of NumPy's, or of any array library, stands for the Python number that it holds.
  const bool is_scalar = !PyLong_CheckExact(value.ptr()) && !nb::isinstance<DType>(value) &&
                         !value.is_type() && nb::hasattr(value, "item") && axes_of(value) == 0;
  const nb::object given = is_scalar ? call(value.attr("item")) : nb::borrow(value);
  if (nb::isinstance<nb::bool_>(given)) return use(nb::cast<bool>(given));
  if (nb::isinstance<nb::str>(given)) return use(nb::cast<std::string>(given));
  if (nb::isinstance<nb::float_>(given)) {
    return use(std::string(nb::repr(nb::float_(nb::cast<double>(given))).c_str()));
  }
  if (Extents shape; PySequence_Check(given.ptr()) != 0 && nb::try_cast(given, shape)) {
    return use(Shape(shape.data(), shape.size()));
  }
  if (PyIndex_Check(given.ptr()) != 0) return use(std::string(nb::str(nb::int_(given)).c_str()));
  use(dtype_from(given));
}

TemplateOptions options_from(const std::vector<Path>& include_dirs, Headers headers,
                             Strings options, const std::optional<std::string>& language,
                             bool debug) {
  TemplateOptions result{.include_dirs = {include_dirs.begin(), include_dirs.end()},
                         .headers = std::move(headers),
                         .options = std::move(options),
                         .debug = debug};
  for (const Language each : {Language::cuda, Language::opencl, Language::ptx}) {
    if (language == name_of(each)) result.language = each;
  }
  if (language && !result.language) {
    throw InvalidArgument("unknown language '" + *language + "'; valid: cuda, opencl, ptx");
  }
  return result;
}

/// The same text, which a file must still have if its folder is to be the place of its includes.
Source rebuilt(const std::string& text, const std::string& entry, TemplateOptions options,
               const std::string& path) {
  if (path.empty()) return {{text, entry, std::move(options)}};
  if (std::filesystem::exists(path)) {
    if (Template read = Template::from_file(path, entry, options); read.source() == text) {
      return {std::move(read), path};
    }
  }
  options.include_dirs.insert(options.include_dirs.begin(), Path(path).parent_path());
  return {{text, entry, std::move(options)}};
}

Source with_options(const Source& source, const Strings& more) {
  if (more.empty()) return source;
  TemplateOptions options = source.code.options();
  options.options.insert(options.options.end(), more.begin(), more.end());
  return rebuilt(source.code.source(), source.code.entry(), std::move(options), source.path);
}

using SourceState = std::tuple<std::string, std::string, std::string, std::string,
                               std::vector<Path>, Headers, Strings, std::string, bool>;

SourceState pickled_source(const Source& source) {
  const TemplateOptions& o = source.code.options();
  return {source.code.source(),
          source.code.entry(),
          source.path,
          o.name,
          {o.include_dirs.begin(), o.include_dirs.end()},
          o.headers,
          o.options,
          std::string(name_of(*o.language)),
          o.debug};
}

Source source_from(const SourceState& state) {
  const auto& [text, entry, path, name, include_dirs, headers, flags, language, debug] = state;
  TemplateOptions options = options_from(include_dirs, headers, flags, language, debug);
  options.name = name;
  return rebuilt(text, entry, std::move(options), path);
}

Launchable unloaded(const Source& source, const nb::args& arguments, nb::handle device,
                    nb::handle defines, const Strings& options,
                    const std::optional<std::string>& target) {
  return {KernelRecipe{with_options(source, options), specialization_from(arguments, defines),
                       target ? std::optional(Target::parse(*target)) : std::nullopt},
          runtime_from(device).device().info().id};
}

}  // namespace

Specialization specialization_from(nb::handle arguments, nb::handle defines) {
  Specialization result;
  for (const nb::handle argument : arguments) {
    with_value(argument, [&](const auto& value) { result.add(value); });
  }
  if (defines.is_none()) return result;
  for (const nb::handle name : defines) {
    const auto macro = nb::cast<std::string>(name);
    with_value(nb::object(defines[name]), [&](const auto& value) { result.define(macro, value); });
  }
  return result;
}

void bind_templates(nb::module_& module) {
  nb::class_<Source> type(module, "Template", "Kernel source, and the name of the kernel in it.");
  type.def(
          "__init__",
          [](Source* self, const std::string& source, const std::string& entry, std::string name,
             const std::vector<Path>& include_dirs, Headers headers, Strings options,
             const std::optional<std::string>& language, bool debug) {
            TemplateOptions all =
                options_from(include_dirs, std::move(headers), std::move(options), language, debug);
            all.name = std::move(name);
            new (self) Source{{source, entry, std::move(all)}};
          },
          "source"_a, "entry"_a = "", nb::kw_only(), "name"_a = "", "include_dirs"_a = nb::tuple(),
          "headers"_a = nb::dict(), "options"_a = nb::tuple(), "language"_a = nb::none(),
          "debug"_a = false,
          "`name` is the file name in errors. `headers` holds texts by the name they are included "
          "as.")
      .def_static(
          "from_file",
          [](const Path& path, const std::string& entry, const std::vector<Path>& include_dirs,
             Headers headers, Strings options, const std::optional<std::string>& language,
             bool debug) {
            const auto all =
                options_from(include_dirs, std::move(headers), std::move(options), language, debug);
            return Source{Template::from_file(path.string(), entry, all),
                          std::filesystem::absolute(path)};
          },
          "path"_a, "entry"_a = "", nb::kw_only(), "include_dirs"_a = nb::tuple(),
          "headers"_a = nb::dict(), "options"_a = nb::tuple(), "language"_a = nb::none(),
          "debug"_a = false, "Reads the file now. Quoted includes start from its folder.")
      .def(
          "kernel",
          [](const Source& self, const nb::args& arguments, nb::handle device, nb::handle defines,
             const Strings& options, const std::optional<std::string>& target) {
            Launchable made = unloaded(self, arguments, device, defines, options, target);
            made.kernel();
            return made;
          },
          "arguments"_a, "device"_a = nb::none(), "defines"_a = nb::none(),
          "options"_a = nb::tuple(), "target"_a = nb::none(),
          nb::sig("def kernel(self, *arguments: object, device: Device | str | None = None, "
                  "defines: Mapping[str, object] | None = None, options: Sequence[str] = (), "
                  "target: str | None = None) -> Kernel"),
          "Specializes, compiles or finds, and loads it.\n\nA template argument is a dtype, an "
          "integer, a bool, a shape, or C++ as text. `target`, such as `sm_90a`, replaces the "
          "device's own.")
      .def(
          "try_kernel",
          [](const Source& self, const nb::args& arguments, nb::handle device, nb::handle defines,
             const Strings& options, const std::optional<std::string>& target) {
            Launchable made = unloaded(self, arguments, device, defines, options, target);
            return made.try_to_load() ? std::optional(std::move(made)) : std::nullopt;
          },
          "arguments"_a, "device"_a = nb::none(), "defines"_a = nb::none(),
          "options"_a = nb::tuple(), "target"_a = nb::none(),
          nb::sig("def try_kernel(self, *arguments: object, device: Device | str | None = None, "
                  "defines: Mapping[str, object] | None = None, options: Sequence[str] = (), "
                  "target: str | None = None) -> Kernel | None"),
          "The kernel, if it is in memory or on this machine's disk.\n\nOtherwise it starts to get "
          "it ready in "
          "the background, and returns None at once. A later call gives the kernel, or raises its "
          "error.")
      .def(
          "submit",
          [](const Source& self, const nb::args& arguments, nb::handle device, nb::handle defines,
             const Strings& options, const std::optional<std::string>& target) {
            Launchable made = unloaded(self, arguments, device, defines, options, target);
            const nb::object load = nb::cpp_function([made] {
              Launchable loaded = made;
              loaded.kernel();
              return loaded;
            });
            return call(nb::module_::import_("kjit._futures").attr("submit"), load);
          },
          "arguments"_a, "device"_a = nb::none(), "defines"_a = nb::none(),
          "options"_a = nb::tuple(), "target"_a = nb::none(),
          nb::sig("def submit(self, *arguments: object, device: Device | str | None = None, "
                  "defines: Mapping[str, object] | None = None, options: Sequence[str] = (), "
                  "target: str | None = None) -> KernelFuture[Kernel]"),
          "Starts `kernel` in the background. Gives a `concurrent.futures.Future`, which can also "
          "be awaited.")
      .def(
          "module",
          [](const Source& self, const Strings& names, nb::handle device, nb::handle defines,
             const Strings& options) {
            const Runtime on = runtime_from(device);
            const Template code = with_options(self, options).code;
            const Specialization macros = specialization_from(nb::tuple(), defines);
            return LoadedModule{
                released([&] { return on.engine().module(code, names, on.device(), macros); }), on};
          },
          "names"_a = nb::tuple(), nb::kw_only(), "device"_a = nb::none(), "defines"_a = nb::none(),
          "options"_a = nb::tuple(),
          nb::sig("def module(self, names: Sequence[str] = (), *, device: Device | str | None = "
                  "None, defines: Mapping[str, object] | None = None, options: Sequence[str] = ()) "
                  "-> Module"),
          "Builds and loads kernels together, such as `scan<int, 4>`, so that they share their "
          "variables.\n\nNo names means every kernel that is not a template.")
      .def(
          "compile",
          [](const Source& self, const nb::args& arguments, const std::string& target,
             nb::handle defines, const Strings& options) {
            const Request request{with_options(self, options).code,
                                  specialization_from(arguments, defines), Target::parse(target)};
            return released([&] {
              return default_engine()->compile(request.source, request.specialization,
                                               request.target);
            });
          },
          "arguments"_a, "target"_a, "defines"_a = nb::none(), "options"_a = nb::tuple(),
          nb::sig(
              "def compile(self, *arguments: object, target: str, defines: Mapping[str, object] | "
              "None = None, options: Sequence[str] = ()) -> Binary"),
          "Compiles for a target such as `sm_90` or `gfx90a`. It needs no device.")
      .def_prop_ro(
          "source", [](const Source& self) { return self.code.source(); }, "Its text.")
      .def_prop_ro(
          "entry", [](const Source& self) { return self.code.entry(); }, "The kernel's name.")
      .def("__repr__",
           [](const Source& self) {
             return "<kjit.Template " + self.code.entry() + " in " + self.code.options().name + ">";
           })
      .def("__getstate__", pickled_source, nb::sig("def __getstate__(self) -> object"))
      .def(
          "__setstate__",
          [](Source* self, const SourceState& state) { new (self) Source(source_from(state)); },
          nb::sig("def __setstate__(self, state: object, /) -> None"));
}

}  // namespace kjit::python
