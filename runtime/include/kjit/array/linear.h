#pragma once

#include <kjit/array/array.h>
#include <kjit/tune.h>

// Matrix products and convolutions. float16 and bfloat16 are accumulated in float32, and rounded
// once. Each uses the variant that was tuned for its problem, if there is one, and else a default.
namespace kjit {

/// `gelu` is the exact one, with erf.
enum class Activation { none, relu, gelu, silu };

/// What is done to a floating result in the same kernel, before it is rounded.
struct Epilogue {
  /// For `matmul` it broadcasts to the result. For a convolution it has one value to a channel.
  std::optional<Array> bias{};
  Activation activation = Activation::none;
};

/// NumPy's `matmul`: the last two axes are the matrices, and the others broadcast.
KJIT_API Array matmul(const Array& a, const Array& b, const Epilogue& epilogue = {});

/// Each list has one number for every spatial axis, or one for all.
struct Convolution {
  Extents stride{1};
  Extents padding{0};  ///< Zeros, on both sides.
  Extents dilation{1};
  std::int64_t groups = 1;
};

/// Cross-correlation, as in PyTorch. `x` is (images, channels, [depth,] height, width), and
/// `filters` is (output channels, channels / groups, [depth,] height, width).
KJIT_API Array conv2d(const Array& x, const Array& filters, const Convolution& how = {},
                      const Epilogue& epilogue = {});
KJIT_API Array conv3d(const Array& x, const Array& filters, const Convolution& how = {},
                      const Epilogue& epilogue = {});

/// While it lives, this thread's products and convolutions first tune their problem, unless a
/// result that meets the budget is stored.
class KJIT_API UseTuning {
 public:
  explicit UseTuning(TuningTask::Budget budget = {30},
                     std::function<bool(const TuningProgress&)> progress = {});
  UseTuning(const UseTuning&) = delete;
  UseTuning& operator=(const UseTuning&) = delete;
  ~UseTuning();

 private:
  friend struct runtime::Inside;
  struct Data {
    TuningTask::Budget budget;
    std::function<bool(const TuningProgress&)> progress;
    const UseTuning* outer;
  } data_;
};

}  // namespace kjit
