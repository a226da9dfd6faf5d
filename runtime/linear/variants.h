// The variants of the product's kernels that the tuner chooses among.
#pragma once

#include "launch/templates.h"
#include "linear/product.h"

namespace kjit::runtime {

/// The ways in which one schedule can run a product. Each is right for any sizes.
class Variants {
 public:
  static const Variants& of(const Runtime& runtime);
  virtual ~Variants() = default;

  const Template& source(const Product& product) const;
  virtual Entry entry() const = 0;
  virtual std::vector<TuningTask::Axis> space() const = 0;
  virtual bool allows(const Variant& variant, const Product& product) const = 0;
  /// Depends only on the problem's bucket, as a stored result does.
  virtual Variant default_for(const Product& product) const = 0;
  /// Adds its own template arguments.
  virtual void specialize(Specialization& arguments, const Variant& variant,
                          const Product& product) const = 0;
  /// Sets the problem's tiles. The grid is left to the caller.
  virtual LaunchConfig tile(Problem& problem, const Variant& variant,
                            const Product& product) const = 0;
};

/// Every variant that the GPU schedule may take by default for this dtype.
std::vector<Variant> gpu_defaults_for(DType dtype);

/// Whether each factor's elements are closest together along k.
inline bool left_is_along(const Problem& p) { return std::abs(p.a.column) <= std::abs(p.a.row); }
inline bool right_is_along(const Problem& p) { return std::abs(p.b.row) < std::abs(p.b.column); }

}  // namespace kjit::runtime
