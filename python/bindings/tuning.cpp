#include <kjit/engine.h>

#include "kernels.h"

// The tuner. kjit/_tuning.py gives it its signatures.
namespace kjit::python {
namespace {

/// Each is a parameter's name, and then its values.
using NamedRows = std::vector<std::vector<std::string>>;

TuningTask::Budget budget_from(std::size_t trials, double seconds) {
  return {trials,
          std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds))};
}

nb::dict dict_of(const Variant& variant) {
  nb::dict values;
  for (const auto& [name, value] : variant.items()) values[name.c_str()] = value;
  return values;
}

nb::tuple tuple_of(const Trial& trial) {
  return nb::make_tuple(dict_of(trial.variant), std::string(name_of(trial.outcome)),
                        trial.time.count(), trial.reason);
}

/// Tells `report` of each trial, and lets Ctrl-C cancel. `report` must outlive the result.
std::function<bool(const TuningProgress&)> progress_for(nb::handle report) {
  return [report](const TuningProgress& progress) {
    if (should_stop()) return false;
    const AcquireGil acquire;
    if (progress.latest != nullptr) {
      call(report, tuple_of(*progress.latest), progress.done, progress.total);
    }
    return true;
  };
}

/// `task` has the attributes of `_Task` in kjit/_tuning.py.
nb::tuple tune(nb::handle task, const Source& source, const Runtime& on) {
  TuningTask native{.source = source.code,
                    .problem = nb::cast<std::string>(task.attr("problem")),
                    .version = nb::cast<std::string>(task.attr("version")),
                    .budget = budget_from(nb::cast<std::size_t>(task.attr("trials")),
                                          nb::cast<double>(task.attr("seconds")))};
  for (const auto& axis : nb::cast<NamedRows>(task.attr("space"))) {
    native.space.push_back({axis[0], {axis.begin() + 1, axis.end()}});
  }
  for (const auto& pair : nb::cast<NamedRows>(task.attr("default"))) {
    native.default_variant.set(pair[0], pair[1]);
  }
  const auto outputs = nb::cast<std::vector<Array>>(task.attr("outputs"));
  const auto expected = nb::cast<std::vector<Array>>(task.attr("expected"));
  const auto tolerance = nb::cast<std::optional<double>>(task.attr("tolerance"));

  native.allows = [&](const Variant& variant) {
    const AcquireGil acquire;
    return nb::cast<bool>(call(task.attr("allows"), dict_of(variant)));
  };
  native.specialize = [&](const Variant& variant) {
    const AcquireGil acquire;
    const nb::object both = call(task.attr("specialize"), dict_of(variant));
    return specialization_from(both[0], both[1]);
  };
  native.run = [&](const Variant& variant, const Kernel& kernel, const Stream& stream) {
    const Launchable launchable{KernelRecipe{source, native.specialize(variant)},
                                on.device().info().id, kernel, on};
    const AcquireGil acquire;
    try {
      call(task.attr("run"), dict_of(variant), launchable, stream);
    } catch (const nb::python_error& error) {
      // The tuner skips a variant that can't be launched, and ends at any other error.
      const std::string message = nb::str(error.value()).c_str();
      if (error.matches(python_function("kjit", "InvalidArgument"))) throw InvalidArgument(message);
      if (error.matches(python_function("kjit", "DeviceError"))) throw DeviceError(message);
      throw;
    }
  };
  const nb::object report = task.attr("report");
  native.progress = progress_for(report);

  const Tuning tuning = released([&] {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      native.outputs.push_back({outputs[i].buffer(), {}, tolerance});
      if (!expected.empty()) native.outputs.back().expected = expected.at(i).buffer();
    }
    on.device().synchronize();
    return on.engine().tune(native, on.device());
  });
  nb::list ranking;
  for (const Trial& trial : tuning.ranking) ranking.append(tuple_of(trial));
  return nb::make_tuple(ranking, tuning.new_trials);
}

}  // namespace

void bind_tuning(nb::module_& module) {
  module
      .def("_with_tuning",
           [](const nb::callable& function, std::size_t trials, double seconds,
              const nb::callable& report) {
             const UseTuning tuning(budget_from(trials, seconds), progress_for(report));
             return call(function);
           })
      .def("_tune", tune)
      .def("_tuned",
           [](const Source& source, const std::string& problem, const Runtime& on) {
             const auto best =
                 released([&] { return on.engine().tuned(source.code, problem, on.device()); });
             return best ? std::optional(dict_of(*best)) : std::nullopt;
           })
      .def(
          "problem_key",
          [](const std::string& kind, const Extents& sizes) { return problem_key(kind, sizes); },
          "kind"_a, "sizes"_a, "Names a problem, with each size rounded up to a power of two.");
}

}  // namespace kjit::python
