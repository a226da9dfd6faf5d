#include "bindings.h"

// Products and convolutions. kjit/_linear.py gives them their signatures.
namespace kjit::python {
namespace {

Epilogue epilogue_from(const std::optional<Array>& bias,
                       const std::optional<std::string>& activation) {
  constexpr std::array<std::string_view, 4> names{"none", "relu", "gelu", "silu"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (activation.value_or("none") == names[i]) return {bias, static_cast<Activation>(i)};
  }
  throw InvalidArgument("unknown activation '" + *activation + "'; valid: relu, gelu, silu");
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
          "activation"_a.none());
}

}  // namespace kjit::python
