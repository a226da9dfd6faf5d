#pragma once

#include <kjit/array/array.h>

// Choosing elements by other arrays, sorting, searching and sets. A function whose result's shape
// depends on the elements waits for them, and so does one that has indices to check.
namespace kjit {

/// As `Index`, or else an array of integers or a mask.
using AdvancedIndex = std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Array>;

/// A copy of what NumPy's `x[indices]` gives.
KJIT_API Array gather(const Array& x, const std::vector<AdvancedIndex>& indices);
/// NumPy's `x[indices] = source`. An element that is named twice gets either of its values.
KJIT_API void scatter(const Array& x, const std::vector<AdvancedIndex>& indices,
                      const Operand& source);
/// The two have one rank, and broadcast along the other axes.
KJIT_API Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis = -1);
/// `counts` is one number, or one for each position along the axis.
KJIT_API Array repeat(const Array& x, const Operand& counts, std::int64_t axis = 0);
/// For each axis, the positions of the elements that are not zero.
KJIT_API std::vector<Array> nonzero(const Array& x);

/// NaN counts as the greatest number, and complex numbers go by their real parts first.
enum class Order { ascending, descending };

/// Both are stable.
KJIT_API Array sort(const Array& x, std::int64_t axis = -1, Order order = Order::ascending);
KJIT_API Array argsort(const Array& x, std::int64_t axis = -1, Order order = Order::ascending);

struct TopK {
  Array values;
  Array indices;
};
/// The first `k` in that order.
KJIT_API TopK top_k(const Array& x, std::int64_t k, std::int64_t axis = -1,
                    Order order = Order::descending);

enum class Side { left, right };
/// Where each of `values` would go in an ascending vector, on that side of its equals.
KJIT_API Array searchsorted(const Array& sorted, const Array& values, Side side = Side::left);
KJIT_API Array isin(const Array& x, const Array& members);

/// In ascending order. Each NaN is a value of its own.
KJIT_API Array unique_values(const Array& x);
struct Unique {
  Array values;
  Array indices;          ///< Where each first comes in `x`, flattened.
  Array inverse_indices;  ///< Has the shape of `x`.
  Array counts;
};
KJIT_API Unique unique_all(const Array& x);

}  // namespace kjit
