#include "tune_task.h"

#include <kjit/error.h>

#include <algorithm>

#include "output.h"
#include "tune_arrays.h"

namespace kcache {
namespace {

using Kind = kjit::Parameter::Kind;
/// The argument may refer to what the function holds.
using MakeArgument = std::function<kjit::Argument(const kjit::Variant&)>;

kjit::Variant with_sizes(kjit::Variant variant, const TuneTable::Problem& problem) {
  for (const auto& [name, value] : problem.sizes.items()) variant.set(name, value);
  return variant;
}

kjit::Dim3 dim3(const std::vector<Expression>& extents, const kjit::Variant& variables) {
  return {extents[0](variables), extents[1](variables), extents[2](variables)};
}

std::vector<kjit::Parameter> visible_parameters(const kjit::Kernel& kernel) {
  std::vector<kjit::Parameter> parameters = kernel.info().parameters;
  std::erase_if(parameters, [](const kjit::Parameter& one) { return one.is_hidden(); });
  return parameters;
}

/// A compile would disturb another process's timing, so it has to wait for the device. Only `tune`
/// takes that lock, and it needs the arrays first. So this starts a task that ends at its first
/// callback.
kjit::Kernel default_kernel(const kjit::TuningTask& task, kjit::Engine& engine,
                            const kjit::Device& device) {
  const kjit::Specialization first = task.specialize(task.first_variant());
  const bool needs_no_compile = engine.config().compile == kjit::CompilePolicy::forbid ||
                                (engine.tuned(task.source, task.problem, device) &&
                                 engine.contains({task.source, first, device.target()}));
  if (needs_no_compile) return engine.kernel(task.source, first, device);

  struct Built {
    kjit::Kernel kernel;
  };
  const auto build = [&](const kjit::Variant&) -> kjit::Specialization {
    throw Built{engine.kernel(task.source, first, device)};
  };
  try {
    engine.tune({.source = task.source,
                 .problem = task.problem,
                 .space = {{"DEFAULT", {true}}},
                 .specialize = build,
                 .run = [](const kjit::Variant&, const kjit::Kernel&, const kjit::Stream&) {},
                 .outputs = {{device.allocate(kjit::int32, 1)}},
                 .version = "the default variant's build",
                 .progress = task.progress},
                device);
  } catch (const Built& built) {
    return built.kernel;
  }
  throw kjit::Error("the tuner built no variant");
}

MakeArgument number_for(const kjit::Parameter& parameter, const TuneTable::Argument& given) {
  const auto* const expression = std::get_if<Expression>(&given.value);
  const auto real = [&given, expression](const kjit::Variant& variables) {
    return expression != nullptr ? static_cast<double>((*expression)(variables))
                                 : std::get<double>(given.value);
  };
  if (parameter.kind == Kind::scalar && parameter.dtype == kjit::float64) return real;
  if (parameter.kind == Kind::scalar && parameter.dtype == kjit::float32) {
    return [real](const kjit::Variant& variables) { return static_cast<float>(real(variables)); };
  }
  if (expression != nullptr && parameter.kind == Kind::scalar) return *expression;
  if (expression != nullptr && parameter.kind == Kind::local_memory) {
    return [expression](const kjit::Variant& variables) {
      return kjit::LocalMemory{static_cast<std::size_t>((*expression)(variables))};
    };
  }
  throw kjit::InvalidArgument(parameter.kind == Kind::pointer ? "give an array: { count = ... }"
                              : parameter.kind == Kind::scalar
                                  ? "give an integer"
                                  : "a manifest can't give that; tune it from C++ or Python");
}

/// An array that the kernel can write becomes one of the task's outputs.
MakeArgument array_for(const kjit::Parameter& parameter, const TuneTable::Array& array,
                       std::int64_t count, unsigned seed, const kjit::Device& device,
                       kjit::TuningTask& task) {
  const std::optional<kjit::DType> dtype = array.dtype ? array.dtype : parameter.dtype;
  if (parameter.kind != Kind::pointer) throw kjit::InvalidArgument("give a number, not an array");
  if (!dtype) throw kjit::InvalidArgument("give the array a dtype");
  if (count < 1) throw kjit::InvalidArgument("the count is " + std::to_string(count));
  if (parameter.is_const && (!array.expected.empty() || array.tolerance)) {
    throw kjit::InvalidArgument("it can't be written, so there is nothing to expect of it");
  }

  const kjit::Buffer buffer = device.allocate(*dtype, static_cast<std::size_t>(count));
  if (array.file.empty()) {
    fill(buffer, array.fill, seed);
  } else {
    task.version += fill(buffer, array.file);
  }
  if (!parameter.is_const) task.outputs.push_back({buffer, std::nullopt, array.tolerance});
  if (!array.expected.empty()) {
    task.outputs.back().expected = device.allocate(*dtype, buffer.size());
    task.version += fill(*task.outputs.back().expected, array.expected);
  }
  return [buffer](const kjit::Variant&) { return kjit::Argument(buffer); };
}

}  // namespace

kjit::TuningTask make_task(const TuneTable& table, const TuneTable::Problem& problem,
                           kjit::Engine& engine, const kjit::Device& device,
                           std::function<bool(const kjit::TuningProgress&)> progress) {
  kjit::TuningTask task = table.task;
  task.progress = std::move(progress);
  task.problem = problem.key;
  task.allows = [&](const kjit::Variant& variant) {
    const kjit::Variant variables = with_sizes(variant, problem);
    return std::ranges::all_of(table.constraints,
                               [&](auto& holds) { return holds(variables) != 0; });
  };
  task.specialize = [&](const kjit::Variant& variant) {
    return table.specialize(with_sizes(variant, problem));
  };

  const std::vector<kjit::Parameter> parameters =
      visible_parameters(default_kernel(task, engine, device));
  if (parameters.size() != table.arguments.size()) {
    throw kjit::InvalidArgument(table.where + "the kernel takes " +
                                format_count(parameters.size(), "argument", "arguments") +
                                ", and launch has " + std::to_string(table.arguments.size()));
  }
  std::vector<MakeArgument> makers;
  for (unsigned i = 0; i < parameters.size(); ++i) {
    const TuneTable::Argument& given = table.arguments[i];
    const auto* const array = std::get_if<TuneTable::Array>(&given.value);
    const std::int64_t count = array != nullptr ? array->count(problem.sizes) : 0;
    try {
      makers.push_back(array != nullptr ? array_for(parameters[i], *array, count, i, device, task)
                                        : number_for(parameters[i], given));
    } catch (const kjit::InvalidArgument& error) {
      throw kjit::InvalidArgument(given.where + "argument " + std::to_string(i + 1) + " is " +
                                  parameters[i].str() + ": " + error.what());
    }
  }

  task.run = [&table, &problem, makers](const kjit::Variant& variant, const kjit::Kernel& kernel,
                                        const kjit::Stream& stream) {
    const kjit::Variant variables = with_sizes(variant, problem);
    std::vector<kjit::Argument> arguments;
    arguments.reserve(makers.size());
    for (const MakeArgument& make : makers) arguments.push_back(make(variables));
    kernel.launch(
        {.grid = dim3(table.grid, variables),
         .block = dim3(table.block, variables),
         .shared = table.shared ? static_cast<std::size_t>((*table.shared)(variables)) : 0,
         .stream = stream},
        arguments);
  };
  return task;
}

}  // namespace kcache
