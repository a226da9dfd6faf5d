// What a reduction does with its values. A kernel combines short runs of `Value`s, merges those
// into a `Total`, and finishes that into a `Result`. Only totals grow with the array, so only they
// need extra precision.
#pragma once

#include "functions.cuh"

namespace arrays {

/// Completes a rule that loses nothing by combining in any order.
template <class Rule, class R>
struct Plain : Rule {
  using Value = decltype(Rule::neutral());
  using Total = Value;
  using Result = R;
  __device__ static Total total(Value run) { return run; }
  __device__ static Total merge(Total a, Total b) { return Rule::combine(a, b); }
  __device__ static Result finish(Total total, long long) { return to<Result>(total); }
  /// A scan's result, partway through a run.
  __device__ static Result peek(Total total, Value run) { return to<Result>(merge(total, run)); }
};

#define RULE(Name, start, function)                                                \
  template <class T>                                                               \
  struct Name {                                                                    \
    __device__ static T neutral() { return start; }                                \
    __device__ static T combine(T a, T b) { return T(functions::function(a, b)); } \
  };
RULE(Adding, T(0), add)
RULE(Multiplying, T(1), multiply)
RULE(Least, highest<T>(), minimum)
RULE(Greatest, lowest<T>(), maximum)
#undef RULE

template <class T>
__device__ T finite_or_zero(T x) {
  if constexpr (is_complex<T>) {
    return {finite_or_zero(x.real()), finite_or_zero(x.imag())};
  } else {
    return x - x == 0 ? x : 0;
  }
}

/// A floating sum whose total keeps its own rounding error, and so has twice the precision.
template <class T, class R>
struct Compensated : Adding<T> {
  using Value = T;
  using Result = R;
  struct Total {
    T high, low;
  };
  __device__ static Total total(T run) { return {run, T(0)}; }
  __device__ static Total merge(Total a, Total b) {
    const T sum = a.high + b.high;
    const T from_b = sum - a.high;
    const T error = finite_or_zero((a.high - (sum - from_b)) + (b.high - from_b) + (a.low + b.low));
    const T high = sum + error;
    return {high, finite_or_zero(error - (high - sum))};
  }
  __device__ static Result finish(Total total, long long) { return to<Result>(total.high); }
  __device__ static Result peek(Total total, T run) {
    return to<Result>(total.high + (total.low + run));
  }
};

template <class T, class R>
using Sum = std::conditional_t<is_integer<T>, Plain<Adding<T>, R>, Compensated<T, R>>;
template <class T, class R>
using Product = Plain<Multiplying<T>, R>;
template <class T, class R>
using Min = Plain<Least<T>, R>;
template <class T, class R>
using Max = Plain<Greatest<T>, R>;

template <class T, class R>
struct Mean : Compensated<T, R> {
  __device__ static R finish(typename Compensated<T, R>::Total total, long long count) {
    return to<R>(total.high / to<T>(count));
  }
};

template <class T>
struct Located {
  T value;
  long long position;
};

/// The first NaN wins, or else the first of the best.
template <class T, bool IsMax>
struct Best {
  __device__ static Located<T> neutral() {
    return {IsMax ? lowest<T>() : highest<T>(), highest<long long>()};
  }
  __device__ static bool beats(T a, T b) {
    return (IsMax ? functions::less(b, a) : functions::less(a, b)) | ((a != a) & (b == b));
  }
  __device__ static Located<T> combine(Located<T> a, Located<T> b) {
    const bool keeps =
        beats(a.value, b.value) | (!beats(b.value, a.value) & (a.position < b.position));
    return {keeps ? a.value : b.value, keeps ? a.position : b.position};
  }
};

template <class T, bool IsMax>
struct PositionOfBest : Plain<Best<T, IsMax>, long long> {
  __device__ static long long finish(Located<T> best, long long) { return best.position; }
};
template <class T, class>
using ArgMin = PositionOfBest<T, false>;
template <class T, class>
using ArgMax = PositionOfBest<T, true>;

}  // namespace arrays
