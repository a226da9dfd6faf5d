// Matrix products, to which `matmul` and convolutions are reduced.
#pragma once

#include <kjit/array/linear.h>

#include <array>

#include "memory/view.h"

namespace kjit::runtime {

/// As in kernels/product.cuh.
struct Problem {
  struct Strides {
    std::int64_t offset, row, column;
    std::array<std::int64_t, 2> batch;
  };
  struct Window {
    std::array<std::int64_t, 3> in, out, filter, stride, padding, dilation;
  };
  std::int64_t m, n, k;
  std::array<std::int64_t, 2> batches;
  Strides a, b, bias;
  Window window;
  std::int64_t tile_rows, tile_columns, tile_depth;
};

/// A batch of matrix products of one floating dtype, or a convolution as one. No size is zero.
struct Product {
  Problem problem;
  bool is_convolution;
  Array a;
  Array b;
  std::optional<Array> bias;
  Activation activation;
  /// Contiguous and allocated, in the order of batches, rows and columns.
  Array result;
};

/// Runs the tuned variant, or else the default one.
void run_product(const Product& product);

}  // namespace kjit::runtime
