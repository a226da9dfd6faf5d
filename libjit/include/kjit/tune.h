#pragma once

#include <kjit/device.h>
#include <kjit/dtype.h>
#include <kjit/export.h>
#include <kjit/kernel.h>
#include <kjit/specialization.h>
#include <kjit/template.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// What `Engine::tune` takes and gives. docs/tuning.md has an example.
namespace kjit {

/// One way to build and launch a kernel: a value for each tuned parameter.
class KJIT_API Variant {
 public:
  /// An integer, a bool, a dtype or one line of text.
  struct Value {
    template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
    Value(T number) : text(std::to_string(number)) {
      if constexpr (std::is_same_v<T, bool>) text = number ? "true" : "false";
    }
    Value(DType dtype) : text(name_of(dtype)) {}
    Value(std::string words) : text(std::move(words)) {}
    Value(const char* words) : text(words) {}
    std::string text;
  };
  using Items = std::vector<std::pair<std::string, std::string>>;

  Variant() = default;
  Variant(std::initializer_list<std::pair<std::string_view, Value>> values);
  Variant& set(std::string_view name, Value value);

  /// An integer parameter, or a bool as 0 or 1. Throws InvalidArgument for any other name.
  std::int64_t operator[](std::string_view name) const;
  /// Any parameter, as `Specialization::add` takes it.
  const std::string& text(std::string_view name) const;
  /// Sorted by name.
  const Items& items() const { return items_; }
  /// `BLOCK=128,TILE=4`.
  std::string str() const;

  friend bool operator==(const Variant& a, const Variant& b) { return a.items_ == b.items_; }
  friend bool operator!=(const Variant& a, const Variant& b) { return !(a == b); }

 private:
  Items items_;
};

/// What became of one variant.
struct Trial {
  /// The numbers are stored in caches.
  enum class Outcome {
    timed,
    slow,          ///< Right, but so far behind that it was timed only once or twice.
    uncompilable,  ///< The compiler rejected it, or died on it.
    unlaunchable,  ///< It is past a limit of the device, or failed there.
    wrong,
  };

  Variant variant{};
  Outcome outcome = Outcome::timed;
  std::chrono::duration<double> time{};  ///< Of its fastest run.
  std::string reason{};                  ///< Why it was skipped.

  bool works() const { return outcome <= Outcome::slow; }
};

KJIT_API std::string_view name_of(Trial::Outcome outcome);

struct TuningProgress {
  enum class Phase { waiting, compiling, timing };
  Phase phase = Phase::waiting;
  std::size_t done = 0;
  std::size_t total = 0;  ///< At most: a budget in time may end it sooner.
  /// The trial that has just ended, and the fastest so far. Each is null if there is none.
  const Trial* latest = nullptr;
  const Trial* best = nullptr;
};

/// A kernel's variants, and how to try one. The callbacks run on the thread that tunes.
struct KJIT_API TuningTask {
  /// A parameter. List numbers in order: the search expects neighbours to behave alike.
  struct Axis {
    std::string name;
    std::vector<Variant::Value> values;
  };

  /// A buffer that the kernel writes. It is restored before each run, and at the end.
  struct Output {
    Buffer buffer;
    /// As many elements, of any dtype. Without it, what the default variant gives is expected.
    std::optional<Buffer> expected{};
    /// An element may be off by this share of its size plus that of the mean element. The default
    /// suits the dtype. Infinity leaves the buffer unchecked.
    std::optional<double> tolerance{};
  };

  /// Zero means no limit. Earlier runs on the same task count.
  struct Budget {
    std::size_t trials = 0;
    std::chrono::milliseconds time{};
  };

  Template source;
  /// Names the dtypes and sizes that the result is for. See `problem_key`.
  std::string problem{};
  /// Every combination of one value from each axis that `allows` accepts, if it is set.
  std::vector<Axis> space{};
  std::function<bool(const Variant&)> allows{};
  /// Tried first. A parameter that it leaves out takes the first value that is allowed.
  Variant default_variant{};

  std::function<Specialization(const Variant&)> specialize{};
  /// Starts all the problem's work on the stream, and need not wait for it.
  std::function<void(const Variant&, const Kernel&, const Stream&)> run{};
  std::vector<Output> outputs{};
  /// Stands for what the callbacks do. With another, or another space, the problem is tuned anew.
  std::string version{};

  Budget budget{};
  /// Called after each trial, and ten times a second during waits. Returning false cancels.
  std::function<bool(const TuningProgress&)> progress{};

  /// The default variant in full. Throws InvalidArgument if the space or the default is wrong.
  Variant first_variant() const;
};

struct Tuning {
  /// The variants that work, fastest first, and then those that were skipped.
  std::vector<Trial> ranking{};
  std::size_t variants = 0;    ///< In the space.
  std::size_t new_trials = 0;  ///< Made by this call. None if the result was stored.

  const Variant& best() const { return ranking.at(0).variant; }
};

/// Names a problem by buckets, so that similar sizes share a result: each size is rounded up to a
/// power of two. `problem_key("float32", {1000, 3})` is `float32 1024x4`.
KJIT_API std::string problem_key(std::string_view kind, const std::vector<std::int64_t>& sizes);

}  // namespace kjit
