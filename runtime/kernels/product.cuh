// What both schedules of the matrix product share. A convolution is the product of its filters and
// the patches of its image, which are read in place. linear/product.h has the host's structs.
#pragma once

#include "functions.cuh"

namespace arrays {

using Long = long long;

struct Strides {
  Long offset, row, column, batch[2];
};

/// Depth, height and width.
struct Window {
  Long in[3], out[3], filter[3], stride[3], padding[3], dilation[3];
};

struct Problem {
  Long m, n, k, batches[2];
  Strides a, b, bias;
  Window window;
  Long tile_rows, tile_columns, tile_depth;
};

__device__ inline Long tiles_in(Long extent, Long tile) { return (extent + tile - 1) / tile; }

template <class T>
__device__ const T* start_of(const T* data, const Strides& strides, const Problem& p, Long batch) {
  return data + strides.offset + batch / p.batches[1] * strides.batch[0] +
         batch % p.batches[1] * strides.batch[1];
}

/// A factor, as lines that run along k: the rows of the left one, or the columns of the right.
template <class T>
struct Matrix {
  using Line = Long;
  const T* data;
  Long across, along;

  __device__ Line line(Long index) const { return index * across; }
  __device__ T at(Line line, Long k) const { return data[line + k * along]; }
};

/// A line for each output pixel. k counts through the channels, and in each, the filter's taps.
template <class T>
struct Patches {
  struct Line {
    int corner[3];
  };
  const T* data;
  const Window& window;

  __device__ int taps() const {
    return int(window.filter[0] * window.filter[1] * window.filter[2]);
  }
  __device__ Long channel_size() const { return window.in[0] * window.in[1] * window.in[2]; }

  __device__ Line line(Long index) const {
    Line result;
    int rest = int(index);
#pragma unroll
    for (int d = 2; d >= 0; --d) {
      result.corner[d] = rest % int(window.out[d]) * int(window.stride[d]) - int(window.padding[d]);
      rest /= int(window.out[d]);
    }
    return result;
  }

  /// How far a tap is from its patch's corner.
  __device__ Line reach(int tap) const {
    Line result;
#pragma unroll
    for (int d = 2; d >= 0; --d) {
      result.corner[d] = tap % int(window.filter[d]) * int(window.dilation[d]);
      tap /= int(window.filter[d]);
    }
    return result;
  }

  /// Within a channel. -1 in the padding.
  __device__ int offset(const Line& line, const Line& reach) const {
    unsigned result = 0;
    bool is_inside = true;
#pragma unroll
    for (int d = 0; d < 3; ++d) {
      const unsigned coordinate = line.corner[d] + reach.corner[d];
      is_inside &= coordinate < unsigned(window.in[d]);
      result = result * unsigned(window.in[d]) + coordinate;
    }
    return is_inside ? int(result) : -1;
  }

  __device__ T at(const Line& line, Long k) const {
    const int place = offset(line, reach(int(k) % taps()));
    return place < 0 ? to<T>(0.0F) : data[int(k) / taps() * channel_size() + place];
  }
};

template <bool IsConvolution, class T>
__device__ auto right_factor(const T* b, const Problem& p, Long batch) {
  if constexpr (IsConvolution) {
    return Patches<T>{start_of(b, p.b, p, batch), p.window};
  } else {
    return Matrix<T>{start_of(b, p.b, p, batch), p.b.column, p.b.row};
  }
}

/// Adds any bias, activates as kjit::Activation numbers them, and rounds.
template <class T, int Activation>
struct Finish {
  const T* bias;
  Long row, column;

  __device__ Finish(const T* given, const Problem& p, Long batch)
      : bias(given != nullptr ? start_of(given, p.bias, p, batch) : given),
        row(p.bias.row),
        column(p.bias.column) {}

  __device__ T operator()(Wide<T> sum, Long i, Long j) const {
    if (bias != nullptr) sum += widen(bias[i * row + j * column]);
    if constexpr (Activation == 1) sum = functions::relu(sum);
    if constexpr (Activation == 2) sum = functions::gelu(sum);
    if constexpr (Activation == 3) sum = functions::silu(sum);
    return to<T>(sum);
  }
};

}  // namespace arrays
