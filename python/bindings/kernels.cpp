#include "kernels.h"

#include <kjit/engine.h>
#include <nanobind/stl/filesystem.h>

#include "launch.h"

// Binaries, modules and kernels.
namespace kjit::python {
namespace {

void bind_binary(nb::class_<Binary>& type) {
  type.def_static(
          "from_file",
          [](const std::filesystem::path& path) {
            return released([&] { return Binary::from_file(path); });
          },
          "path"_a, "Reads a ready cubin, hsaco or SPIR-V module.")
      .def_static(
          "from_bytes",
          [](const nb::bytes& code) { return Binary::from_bytes({code.c_str(), code.size()}); },
          "code"_a, "Takes a ready cubin, hsaco or SPIR-V module.")
      .def(
          "load",
          [](const Binary& self, nb::handle device) {
            const Runtime on = runtime_from(device);
            return LoadedModule{released([&] { return on.engine().load(self, on.device()); }), on};
          },
          "device"_a = nb::none(),
          nb::sig("def load(self, device: Device | str | None = None) -> Module"),
          "Loads it on a device.")
      .def_prop_ro(
          "key", [](const Binary& b) { return b.key().str(); }, "What `kcache show` takes.")
      .def_prop_ro(
          "target", [](const Binary& b) { return b.target().str(); }, "What it is for.")
      .def_prop_ro(
          "origin", [](const Binary& b) { return std::string(name_of(b.origin())); },
          "Where it first came from: compiled, disk, bundle, remote or file.")
      .def_prop_ro(
          "code", [](const Binary& b) { return nb::bytes(b.code().data(), b.code().size()); },
          "The cubin, PTX, hsaco or SPIR-V.")
      .def_prop_ro("log", &Binary::log, "The compiler's warnings.");
}

void bind_module(nb::class_<LoadedModule>& type) {
  type.def(
          "kernel",
          [](const LoadedModule& self, const std::string& name) {
            return Launchable{std::nullopt, self.runtime.device().info().id,
                              released([&] { return self.module.kernel(name); }), self.runtime,
                              self.variables};
          },
          "name"_a, "By the name that it was requested as, or its lowered name.")
      .def(
          "variable",
          [](const LoadedModule& self, const std::string& name, nb::handle dtype) {
            const DType element = dtype_from(dtype);
            const Array array = released([&] {
              const Buffer memory = self.module.variable(name).reinterpret(element);
              return Array::wrap(memory, {static_cast<std::int64_t>(memory.size())}, {}, 0,
                                 self.runtime);
            });
            return self.variables->try_emplace({name, element}, array).first->second;
          },
          "name"_a, "dtype"_a = "uint8",
          nb::sig("def variable(self, name: str, dtype: object = 'uint8') -> Array"),
          "A `__device__` or `__constant__` variable, as a flat array to read and assign to.")
      .def_prop_ro(
          "binary", [](const LoadedModule& self) { return self.module.binary(); }, "Its code.");
}

auto resource(std::uint32_t Resources::* field) {
  return [field](Launchable& self) { return self.kernel().info().resources.*field; };
}

std::vector<Array> variables_of(const Launchable& self) {
  std::vector<Array> arrays;
  if (!self.variables) return arrays;
  for (const auto& [name, array] : *self.variables) arrays.push_back(array);
  return arrays;
}

nb::tuple state_of(const Launchable& self) {
  if (!self.recipe) {
    throw nb::type_error("a module's kernel can't be pickled; build the module in each process");
  }
  const auto& [source, specialization, target] = *self.recipe;
  return target ? nb::make_tuple(source, specialization.str(), self.device, target->str())
                : nb::make_tuple(source, specialization.str(), self.device);
}

Launchable launchable_from(const nb::tuple& state) {
  const auto text = [&](std::size_t i) { return nb::cast<std::string>(state[i]); };
  KernelRecipe recipe{nb::cast<Source>(state[0]), Specialization::parse(text(1))};
  if (state.size() > 3) recipe.target = Target::parse(text(3));
  return {std::move(recipe), text(2)};
}

void bind_kernel(nb::class_<Launchable>& type) {
  type.def(
          "launch",
          [](Launchable& self, nb::handle grid, nb::handle block, const nb::args& arguments,
             nb::handle stream, std::size_t shared, nb::handle cluster, bool cooperative,
             bool dependent) {
            LaunchConfig config{.grid = extents_from(grid, "grid"),
                                .block = extents_from(block, "block"),
                                .shared = shared,
                                .cooperative = cooperative,
                                .dependent = dependent};
            if (!cluster.is_none()) config.cluster = extents_from(cluster, "cluster");
            const Kernel& kernel = self.kernel();
            launch(kernel, *self.runtime, std::move(config), arguments, stream, variables_of(self));
          },
          "grid"_a, "block"_a, "arguments"_a, "stream"_a = nb::none(), "shared"_a = 0,
          "cluster"_a = nb::none(), "cooperative"_a = false, "dependent"_a = false,
          nb::sig("def launch(self, grid: int | Sequence[int], block: int | Sequence[int], "
                  "*arguments: object, stream: object = None, shared: int = 0, cluster: int | "
                  "Sequence[int] | None = None, cooperative: builtins.bool = False, dependent: "
                  "builtins.bool = False) -> None"),
          "Checks the arguments, starts the kernel and returns.\n\nA pointer takes a contiguous "
          "array of any library, which is kept alive until the launch ends. `shared` is the bytes "
          "of `extern __shared__` memory. On CUDA, `cluster` groups blocks, `cooperative` lets the "
          "whole grid synchronize, and `dependent` lets it start before the previous kernel ends.")
      .def(
          "occupancy",
          [](Launchable& self, std::uint32_t block, std::size_t shared) {
            const Kernel& kernel = self.kernel();
            return released([&] { return kernel.occupancy(block, shared); });
          },
          "block"_a, "shared"_a = 0,
          "How many blocks of this many threads fit on one multiprocessor. OpenCL doesn't tell.")
      .def_prop_ro(
          "binary", [](Launchable& self) { return self.kernel().binary(); }, "Its code.")
      .def_prop_ro(
          "device", [](Launchable& self) { return self.kernel(), *self.runtime; }, "Where it runs.")
      .def_prop_ro(
          "max_threads", [](Launchable& self) { return self.kernel().max_threads(); },
          "The largest block that it can run.")
      .def_prop_ro("registers", resource(&Resources::registers),
                   "For each thread, or 0 if the binary doesn't record them.")
      .def_prop_ro("shared_bytes", resource(&Resources::shared_bytes),
                   "The static shared memory of each block.")
      .def_prop_ro("stack_bytes", resource(&Resources::stack_bytes), "The stack of each thread.")
      .def("__repr__",
           [](Launchable& self) {
             return "<kjit.Kernel " + self.kernel().info().name + " on " + self.device + ">";
           })
      .def("__getstate__", state_of, nb::sig("def __getstate__(self) -> object"))
      .def(
          "__setstate__",
          [](Launchable* self, const nb::tuple& state) {
            new (self) Launchable(launchable_from(state));
          },
          nb::sig("def __setstate__(self, arg: object, /) -> None"));
}

}  // namespace

const Kernel& Launchable::kernel() {
  if (loaded) return *loaded;
  const Runtime on = runtime_from(nb::cast(device));
  const Kernel made = released([&] {
    const auto& [source, specialization, target] = recipe.value();
    return target ? on.engine().kernel(source.code, specialization, on.device(), *target)
                  : on.engine().kernel(source.code, specialization, on.device());
  });
  if (!loaded) runtime = on, loaded = made;  // Another thread may have been quicker.
  return *loaded;
}

bool Launchable::try_to_load() {
  runtime = runtime_from(nb::cast(device));
  loaded = released([&] {
    const auto& [source, specialization, target] = recipe.value();
    return runtime->engine().try_kernel(source.code, specialization, runtime->device(), target);
  });
  return loaded.has_value();
}

void bind_kernels(nb::module_& module) {
  nb::class_<Binary> binary(module, "Binary", "Compiled code.");
  nb::class_<LoadedModule> loaded(module, "Module",
                                  "Kernels that were loaded together, and share their variables. "
                                  "`Template.module` and `Binary.load` make one.");
  nb::class_<Launchable> kernel(module, "Kernel",
                                "A kernel loaded on a device. `Template.kernel` makes one.");
  bind_binary(binary);
  bind_module(loaded);
  bind_kernel(kernel);
  module.def(
      "link",
      [](const std::vector<Binary>& inputs, const std::string& target) {
        return released([&] { return default_engine()->link(inputs, Target::parse(target)); });
      },
      "inputs"_a, nb::kw_only(), "target"_a,
      "Links PTX, and CUDA C++ compiled with `-rdc=true` or `-dlto`, into a cubin.");
}

}  // namespace kjit::python
