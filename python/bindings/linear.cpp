#include <kjit/engine.h>

#include "templates.h"

// Products, convolutions and the tuner. kjit/_linear.py and kjit/_tuning.py give them their
// signatures.
namespace kjit::python {
namespace {

using Pairs = std::vector<std::vector<std::string>>;

Epilogue epilogue_from(const std::optional<Array>& bias,
                       const std::optional<std::string>& activation) {
  constexpr std::array<std::string_view, 4> names{"none", "relu", "gelu", "silu"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (activation.value_or("none") == names[i]) return {bias, static_cast<Activation>(i)};
  }
  throw InvalidArgument("unknown activation '" + *activation + "'; valid: relu, gelu, silu");
}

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
    if (signal_raised()) return false;
    const nb::gil_scoped_acquire acquire;
    if (progress.latest != nullptr)
      report(tuple_of(*progress.latest), progress.done, progress.total);
    return true;
  };
}

/// `task` has the attributes of `_Task` in kjit/_tuning.py.
nb::tuple tune(nb::handle task, const Source& source, const Runtime& on) {
  const auto field = [&]<class T>(const char* name, const T&) {
    return nb::cast<T>(task.attr(name));
  };
  TuningTask native{.source = source.code,
                    .problem = field("problem", std::string()),
                    .version = field("version", std::string()),
                    .budget = budget_from(field("trials", std::size_t()), field("seconds", 0.0))};
  for (const auto& axis : field("space", Pairs()))
    native.space.push_back({axis[0], {axis.begin() + 1, axis.end()}});
  for (const auto& pair : field("default", Pairs())) native.default_variant.set(pair[0], pair[1]);
  const auto outputs = field("outputs", std::vector<Array>());
  const auto expected = field("expected", std::vector<Array>());
  const auto tolerance = field("tolerance", std::optional<double>());

  native.allows = [&](const Variant& variant) {
    const nb::gil_scoped_acquire acquire;
    return nb::cast<bool>(task.attr("allows")(dict_of(variant)));
  };
  native.specialize = [&](const Variant& variant) {
    const nb::gil_scoped_acquire acquire;
    const nb::object both = task.attr("specialize")(dict_of(variant));
    return specialization_from(both[0], both[1]);
  };
  native.run = [&](const Variant& variant, const Kernel& kernel, const Stream& stream) {
    const Launchable launchable{source, native.specialize(variant), on.device().info().id, kernel,
                                on};
    const nb::gil_scoped_acquire acquire;
    try {
      task.attr("run")(dict_of(variant), launchable, stream);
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

void bind_linear(nb::module_& module) {
  using MaybeArray = const std::optional<Array>&;
  using MaybeText = const std::optional<std::string>&;
  module
      .def(
          "_matmul",
          [](const Array& a, const Array& b, MaybeArray bias, MaybeText activation) {
            return released([&] { return matmul(a, b, epilogue_from(bias, activation)); });
          },
          "a"_a, "b"_a, "bias"_a.none(), "activation"_a.none())
      .def(
          "_convolve",
          [](int axes, const Array& x, const Array& filters, const std::vector<Extents>& steps,
             std::int64_t groups, MaybeArray bias, MaybeText activation) {
            const Convolution how{steps.at(0), steps.at(1), steps.at(2), groups};
            return released([&] {
              return (axes == 2 ? conv2d : conv3d)(x, filters, how,
                                                   epilogue_from(bias, activation));
            });
          },
          "axes"_a, "x"_a, "filters"_a, "steps"_a, "groups"_a, "bias"_a.none(),
          "activation"_a.none())
      .def("_with_tuning",
           [](const nb::callable& function, std::size_t trials, double seconds,
              const nb::callable& report) {
             const UseTuning tuning(budget_from(trials, seconds), progress_for(report));
             return function();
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
