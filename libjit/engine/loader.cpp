#include "engine/loader.h"

#include <algorithm>
#include <array>

#include "core/architecture.h"
#include "drivers/module_data.h"

namespace kjit::engine {
namespace {

using drivers::DeviceCompiler;

/// The request for an OpenCL device's own binary.
Request device_build_of(const Binary& binary, const drivers::Context& context,
                        DeviceCompiler::Input input) {
  const Request* recipe = binary.recipe();
  if (input != DeviceCompiler::Input::source) {
    TemplateData data{.stage = input == DeviceCompiler::Input::spirv ? Stage::device_from_spirv
                                                                     : Stage::device_from_spir,
                      .source = std::string(binary.code()),
                      .entry = binary.kernels().size() == 1 ? binary.kernels()[0].name : "",
                      .options = {.name = "SPIR-V", .language = Language::opencl}};
    return {seal(std::move(data)), {}, device_build_target()};
  }
  if (recipe == nullptr || data_of(recipe->source).language() != Language::opencl) {
    throw DeviceError(concat(context.info().id, " (", context.info().name,
                             ") takes neither SPIR-V nor SPIR, so it runs only OpenCL C source"));
  }
  TemplateData data = data_of(recipe->source);
  data.stage = Stage::device_from_source;
  return {seal(std::move(data)), recipe->specialization, device_build_target()};
}

void check_runs(const drivers::Context& context, const Target& target) {
  if (can_run(context.target(), target)) return;
  throw InvalidArgument(concat("a binary for ", target.str(), " can't run on ", context.info().id,
                               ", which is ", context.target().str()));
}

void check_loadable(const Binary& binary, const drivers::Context& context) {
  constexpr std::array unloadable{Format::lto_ir, Format::device_binary, Format::tuning,
                                  Format::source};
  if (std::ranges::count(unloadable, binary.format()) != 0) {
    throw InvalidArgument(concat("can't load ", name_of(binary.format()), " as it is",
                                 binary.format() == Format::lto_ir ? "; link it first" : ""));
  }
  check_runs(context, binary.target());
}

}  // namespace

Module Loader::obtain(const Template& source, const Specialization& specialization,
                      const Device& device, const std::optional<Target>& target) {
  const drivers::Context& context = *Access::data(device);
  context.check_process();
  if (target) check_runs(context, *target);
  const Request request{source, specialization, target.value_or(context.target())};
  const Binary binary = binary_for(request, target.has_value(), context, std::nullopt);
  try {
    return load(binary, device);
  } catch (const drivers::Refused& error) {
    if (binary.origin() == Origin::compiled || pipeline_.config.compile == CompilePolicy::forbid ||
        context.device_compiler() != nullptr) {
      throw;
    }
    pipeline_.log.warn("building ", binary.recipe()->str(), " again: ", error.what());
  }
  return load(binary_for(request, target.has_value(), context, data_of(binary).code_digest),
              device);
}

Binary Loader::binary_for(Request request, bool is_exact, const drivers::Context& context,
                          std::optional<Digest> refused) {
  const Target wanted = request.target;
  const auto query_with = [&](ToolchainPtr toolchain) {
    Query query(request, std::move(toolchain));
    query.driver_version = context.driver_version();
    query.refused = refused;
    return query;
  };

  // Look first, since choosing a compiler may start one.
  const ToolchainPtr likely = pipeline_.compilers.likely(wanted);
  Counter miss = nullptr;
  if (auto hit = pipeline_.find(query_with(likely), miss)) return std::move(*hit);
  if (!is_exact && pipeline_.lookup.is_lenient(query_with(likely))) {
    for (const Target& target : runnable_targets(wanted)) {
      request.target = target;
      Query second_best = query_with(likely);
      second_best.only_lenient_tiers = true;
      Counter ignored = nullptr;
      if (auto hit = pipeline_.find(second_best, ignored)) return std::move(*hit);
    }
  }

  request.target = wanted;
  if (pipeline_.config.compile == CompilePolicy::forbid) {
    return pipeline_.obtain(query_with(likely), miss);
  }
  auto [toolchain, target] = is_exact
                                 ? std::pair(compiler_for(wanted, context), wanted)
                                 : pipeline_.compilers.choose(wanted, context.driver_version());
  request.target = std::move(target);
  return pipeline_.obtain(query_with(std::move(toolchain)), miss);
}

ToolchainPtr Loader::compiler_for(const Target& target, const drivers::Context& context) {
  ToolchainPtr first = pipeline_.compilers.choose(target);
  const auto cuda = CudaArchitecture::parse(target.str());
  if (!cuda) return first;
  // A compiler builds every variant of the architectures that it lists.
  const Target plain = Target::parse(CudaArchitecture{cuda->number, 0, cuda->is_ptx}.str());
  auto [loadable, best] = pipeline_.compilers.choose(plain, context.driver_version());
  return best == plain ? loadable : first;
}

std::shared_ptr<Loader::Loaded> Loader::place_for(const Binary& binary,
                                                  const drivers::Context& context) {
  const BinaryData& data = data_of(binary);
  Hasher name("loaded");
  name.add("device", context.digest()).add("code", data.code_digest);
  // SPIR-V's constant tables and first values are not in its code.
  name.add("variables", data.interface.variable_image);
  if (data.interface.has_state) name.add("key", data.key);

  const std::lock_guard lock(mutex_);
  if (loaded_.size() >= next_sweep_) {
    std::erase_if(loaded_, [](const auto& known) {
      if (known.second.use_count() > 1) return false;
      const std::lock_guard idle(known.second->mutex);
      return known.second->program.expired();
    });
    next_sweep_ = 2 * loaded_.size() + 64;
  }
  std::shared_ptr<Loaded>& place = loaded_[name.finish()];
  if (!place) place = std::make_shared<Loaded>();
  return place;
}

Module Loader::load(const Binary& binary, const Device& device) {
  drivers::Context& context = *Access::data(device);
  context.check_process();
  check_loadable(binary, context);

  const std::shared_ptr<Loaded> place = place_for(binary, context);
  return Access::make<Module>(std::make_shared<const ModuleData>(
      ModuleData{binary, device, program_for(binary, context, *place)}));
}

std::shared_ptr<drivers::Program> Loader::program_for(const Binary& binary,
                                                      drivers::Context& context, Loaded& place) {
  {
    const std::lock_guard lock(place.mutex);
    if (auto program = place.program.lock()) return program;
  }
  // The lock is not held while a worker builds: that wait has a claim, and so a bound.
  const auto load_once = [&](std::string_view device_code) {
    const std::lock_guard lock(place.mutex);
    std::shared_ptr<drivers::Program> program = place.program.lock();
    if (!program) place.program = program = context.load(binary, device_code);
    if (data_of(binary).interface.has_state) place.kept = program;
    return program;
  };
  const DeviceCompiler* compiler = context.device_compiler();
  if (compiler == nullptr) return load_once({});

  const Request request = device_build_of(binary, context, compiler->input);
  Query query(request,
              pipeline_.compilers.for_opencl_device(compiler->build_name, compiler->library));
  const Binary built = pipeline_.obtain(query);
  try {
    return load_once(built.code());
  } catch (const drivers::Refused& error) {
    if (built.origin() == Origin::compiled) throw;
    pipeline_.log.warn("building ", request.str(), " again: ", error.what());
  }
  query.refused = data_of(built).code_digest;
  return load_once(pipeline_.obtain(query).code());
}

}  // namespace kjit::engine
