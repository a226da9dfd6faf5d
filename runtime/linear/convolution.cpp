#include <algorithm>

#include "core/dtypes.h"
#include "core/errors.h"
#include "linear/epilogue.h"
#include "linear/product.h"

namespace kjit {

using namespace runtime;

namespace {

/// The kernels find a place within a channel in 32 bits.
constexpr std::int64_t most = 1 << 30;

/// Depth, height and width. A 2D convolution's depth gets `least`, which changes nothing.
std::array<std::int64_t, 3> per_axis(std::string_view operation, std::string_view what,
                                     const Extents& given, std::size_t axes, std::int64_t least) {
  const auto is_in_range = [&](std::int64_t number) {
    return number >= least && number < most / 4;
  };
  if ((given.size() != 1 && given.size() != axes) || !std::ranges::all_of(given, is_in_range)) {
    refuse(operation, "the ", what, " ", given, " must be 1 or ", axes, " numbers from ", least,
           " to ", most / 4 - 1);
  }
  std::array result{least, least, least};
  for (std::size_t d = 0; d < axes; ++d) result[3 - axes + d] = given[given.size() == 1 ? 0 : d];
  return result;
}

Problem::Window window_of(std::string_view operation, const Array& x, const Array& filters,
                          const Convolution& how) {
  const std::size_t axes = x.rank() - 2;
  const auto spatial = [](const Array& array) {
    return Extents(array.shape().begin() + 2, array.shape().end());
  };
  Problem::Window w{.in = per_axis(operation, "image's extents", spatial(x), axes, 1),
                    .filter = per_axis(operation, "filter's extents", spatial(filters), axes, 1),
                    .stride = per_axis(operation, "stride", how.stride, axes, 1),
                    .padding = per_axis(operation, "padding", how.padding, axes, 0),
                    .dilation = per_axis(operation, "dilation", how.dilation, axes, 1)};
  double padded_size = 1;
  for (std::size_t d = 0; d < 3; ++d) {
    const std::int64_t padded = w.in[d] + 2 * w.padding[d];
    const std::int64_t reach = (w.filter[d] - 1) * w.dilation[d] + 1;
    if (reach > padded) {
      refuse(operation, "filters of the shape ", filters.shape(),
             ", dilated, are larger than images of the shape ", x.shape(), ", padded");
    }
    w.out[d] = (padded - reach) / w.stride[d] + 1;
    padded_size *= static_cast<double>(padded);
  }
  if (padded_size > most || filters.size() / std::max<std::int64_t>(filters.shape()[0], 1) > most) {
    refuse(operation, "a padded channel of ", x.shape(), " or a filter of ", filters.shape(),
           " is past the limit of 2^30 elements");
  }
  return w;
}

Array contiguous_in(const Array& x, DType dtype) {
  return x.dtype() == dtype && x.is_contiguous() ? x : astype(x, dtype);
}

Array convolve(std::string_view operation, std::size_t axes, const Array& x, const Array& filters,
               const Convolution& how, const Epilogue& epilogue) {
  const DType dtype = product_dtype(operation, x, filters, epilogue);
  if (kind_of(dtype) != Kind::floating) {
    refuse(operation, "it isn't defined for ", x.dtype(), " and ", filters.dtype());
  }
  if (x.rank() != axes + 2 || filters.rank() != axes + 2) {
    refuse(operation, "the shapes ", x.shape(), " and ", filters.shape(), " must have ", axes + 2,
           " axes");
  }
  const std::int64_t images = x.shape()[0];
  const std::int64_t channels = x.shape()[1];
  const std::int64_t outputs = filters.shape()[0];
  if (how.groups < 1 || channels % how.groups != 0 || outputs % how.groups != 0 ||
      channels / how.groups != filters.shape()[1]) {
    refuse(operation, "the channels of ", x.shape(), " and ", filters.shape(), " don't make ",
           how.groups, " groups");
  }
  if (epilogue.bias && epilogue.bias->shape() != Extents{outputs}) {
    refuse(operation, "the bias has the shape ", epilogue.bias->shape(), ", not ",
           Extents{outputs});
  }

  const Problem::Window window = window_of(operation, x, filters, how);
  Extents shape{images, outputs};
  shape.insert(shape.end(), window.out.end() - axes, window.out.end());
  std::optional<Array> bias;
  if (epilogue.bias) {
    Extents per_channel(axes + 1, 1);
    per_channel[0] = outputs;
    bias = reshape(contiguous_in(*epilogue.bias, dtype), per_channel);
  }
  if (checked_size(operation, shape, dtype) == 0 || channels == 0) {
    return with_epilogue(zeros(shape, widened(dtype), x.runtime()), bias, epilogue.activation,
                         dtype);
  }

  const Array a = contiguous_in(filters, dtype);
  const Array b = contiguous_in(x, dtype);
  const std::int64_t m = outputs / how.groups;
  const std::int64_t k = a.size() / outputs;
  const std::int64_t image_size = b.size() / images;
  const Product product{.problem = {.m = m,
                                    .n = window.out[0] * window.out[1] * window.out[2],
                                    .k = k,
                                    .batches = {images, how.groups},
                                    .a = {a.offset(), k, 1, {0, m * k}},
                                    .b = {b.offset(), 0, 0, {image_size, image_size / how.groups}},
                                    .bias = {bias ? bias->offset() : 0, 1, 0, {0, m}},
                                    .window = window},
                        .is_convolution = true,
                        .a = a,
                        .b = b,
                        .bias = bias,
                        .activation = epilogue.activation,
                        .result = allocated(operation, shape, dtype, x.runtime())};
  run_product(product);
  return product.result;
}

}  // namespace

Array conv2d(const Array& x, const Array& filters, const Convolution& how,
             const Epilogue& epilogue) {
  return convolve("conv2d", 2, x, filters, how, epilogue);
}
Array conv3d(const Array& x, const Array& filters, const Convolution& how,
             const Epilogue& epilogue) {
  return convolve("conv3d", 3, x, filters, how, epilogue);
}

}  // namespace kjit
