// The insides of the arrays' public handles.
#pragma once

#include <kjit/array/array.h>

#include <atomic>

#include "memory/owners.h"
#include "memory/pool.h"

namespace kjit::runtime {

/// What a `Runtime` is.
struct State {
  State(const Device& on, const RuntimeOptions& options);
  const ScopeRef& scope() const {
    const ScopeRef* const entered = entered_scope(device);
    return entered != nullptr ? *entered : default_scope;
  }

  const Device device;
  const std::shared_ptr<Engine> own_engine;
  const bool has_gpu_schedule;
  const ScopeRef default_scope;
  Pool pool;
  Owners owners;
  std::atomic<std::uint64_t> launches{0};
};

bool wants_exact_shapes();

struct Number {
  DType widest;           ///< bool, int64, uint64, float64 or complex128.
  std::uint64_t integer;  ///< For the first three.
  double real;
  double imaginary;
};

/// The one friend of the public classes.
struct Inside {
  static auto& data(auto& handle) { return handle.data_; }
  static Array array(std::shared_ptr<const View> view) { return Array(std::move(view)); }
  static Runtime without_state() { return Runtime(std::shared_ptr<State>()); }
  static Number number(const Scalar& s) { return {s.widest_, s.integer_, s.real_, s.imaginary_}; }
};

inline State& state_of(const Runtime& runtime) { return *Inside::data(runtime); }
/// A dry run's has no state: its arrays have no memory, and its kernels are only listed.
inline bool is_dry(const Runtime& runtime) { return !Inside::data(runtime); }
/// One of these is null.
inline const Array* array_in(const Operand& x) { return std::get_if<Array>(&Inside::data(x)); }
inline const Scalar* scalar_in(const Operand& x) { return std::get_if<Scalar>(&Inside::data(x)); }

}  // namespace kjit::runtime
