#include <kjit/array/fuse.h>

#include "core/dtypes.h"
#include "core/errors.h"
#include "launch/plan.h"
#include "linear/epilogue.h"
#include "linear/product.h"

namespace kjit {

using namespace runtime;

namespace {

Extents batch_of(const Array& matrices) {
  return {matrices.shape().begin(), matrices.shape().end() - 2};
}
std::int64_t from_back(const Extents& list, std::ptrdiff_t place) { return list.end()[-place]; }

Extents joined(Extents batch, std::int64_t rows, std::int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

Array swapped(const Array& matrices) {
  View view = *view_of(matrices);
  std::iter_swap(view.shape.end() - 2, view.shape.end() - 1);
  std::iter_swap(view.strides.end() - 2, view.strides.end() - 1);
  return array_of(std::move(view));
}

/// A fused reduction. For a matrix times a vector it reads the matrix once, in the order of its
/// memory, and that is all the work there is. It also serves the dtypes that have no tiled kernel.
Array summed_products(const Array& a, const Array& b, DType dtype) {
  const DType wide = widened(dtype);
  const auto total = fuse("matmul", [&](const Array& x, const Array& y, std::int64_t axis) {
    const Array products = in_dtype(x, wide) * in_dtype(y, wide);
    return dtype == bool_ ? any(products, axis, true) : sum(products, axis, true);
  });
  const auto is_by_rows = [](const Array& x) {
    return std::abs(from_back(x.strides(), 1)) <= std::abs(from_back(x.strides(), 2));
  };
  if (from_back(b.shape(), 1) == 1) {
    return is_by_rows(a) ? total(a, swapped(b), -1) : swapped(total(swapped(a), b, -2));
  }
  if (from_back(a.shape(), 2) == 1) {
    return is_by_rows(b) ? total(swapped(a), b, -2) : swapped(total(a, swapped(b), -1));
  }
  return total(a(Ellipsis(), NewAxis()), b(Ellipsis(), NewAxis(), Slice(), Slice()), -2)(
      Ellipsis(), 0, Slice());
}

/// `factors` are a, b and any bias, each broadcast over the batch.
Array tiled_product(std::vector<Array> factors, const Extents& shape, Activation activation) {
  const Extents batch(shape.begin(), shape.end() - 2);
  AxisList axes(factors.size());
  for (std::size_t axis = batch.size(); axis-- > 0;) {
    Axis next{batch[axis], {}};
    for (std::size_t f = 0; f < factors.size(); ++f) next.stride[f] = factors[f].strides()[axis];
    axes.add_outside(next);
  }
  if (axes.axes().size() > 2) {  // More than the kernel has. Those of copies merge into one.
    for (Array& factor : factors) factor = factor.copy();
    return tiled_product(std::move(factors), shape, activation);
  }

  const Axis inner = axes.take_innermost();
  const Axis outer = axes.take_innermost();
  const auto strides_of = [&](std::size_t f) -> Problem::Strides {
    if (f == factors.size()) return {};
    const Extents& strides = factors[f].strides();
    return {factors[f].offset(),
            from_back(strides, 2),
            from_back(strides, 1),
            {outer.stride[f], inner.stride[f]}};
  };
  const Array& a = factors[0];
  const Product product{.problem = {from_back(shape, 2),
                                    from_back(shape, 1),
                                    from_back(a.shape(), 1),
                                    {outer.extent, inner.extent},
                                    strides_of(0),
                                    strides_of(1),
                                    strides_of(2)},
                        .is_convolution = false,
                        .a = a,
                        .b = factors[1],
                        .bias = factors.size() > 2 ? std::optional(factors[2]) : std::nullopt,
                        .activation = activation,
                        .result = allocated("matmul", shape, a.dtype(), a.runtime())};
  run_product(product);
  return product.result;
}

}  // namespace

Array matmul(const Array& a, const Array& b, const Epilogue& epilogue) {
  const DType dtype = product_dtype("matmul", a, b, epilogue);
  if (a.rank() == 0 || b.rank() == 0 ||
      a.shape().back() != from_back(b.shape(), b.rank() == 1 ? 1 : 2)) {
    refuse("matmul", "the shapes ", a.shape(), " and ", b.shape(), " have no axis to sum over");
  }
  const Array left = a.rank() == 1 ? a(NewAxis()) : a;
  const Array right = b.rank() == 1 ? b(Slice(), NewAxis()) : b;
  const std::int64_t m = from_back(left.shape(), 2);
  const std::int64_t k = from_back(left.shape(), 1);
  const std::int64_t n = from_back(right.shape(), 1);
  Extents batch = batch_of(left);
  broadcast("matmul", batch, batch_of(right));
  Extents shape = batch;
  if (a.rank() > 1) shape.push_back(m);
  if (b.rank() > 1) shape.push_back(n);
  if (epilogue.bias) check_broadcasts_to("matmul", epilogue.bias->shape(), shape);

  if (checked_size("matmul", shape, dtype) == 0 || k == 0) {
    return with_epilogue(zeros(shape, widened(dtype), a.runtime()), epilogue.bias,
                         epilogue.activation, dtype);
  }
  if (m == 1 || n == 1 || kind_of(dtype) != Kind::floating) {
    return with_epilogue(reshape(summed_products(left, right, dtype), shape), epilogue.bias,
                         epilogue.activation, dtype);
  }
  std::vector factors{broadcast_to(in_dtype(left, dtype), joined(batch, m, k)),
                      broadcast_to(in_dtype(right, dtype), joined(batch, k, n))};
  if (epilogue.bias) factors.push_back(broadcast_to(in_dtype(*epilogue.bias, dtype), shape));
  return tiled_product(std::move(factors), shape, epilogue.activation);
}

}  // namespace kjit
