// Describes an array operation: its operands, and its code for one element.
#pragma once

#include <array>
#include <functional>
#include <string>

#include "launch/templates.h"
#include "memory/view.h"

namespace kjit::runtime {

/// What an operation gets of an array, for each element.
enum class Role : char {
  in,        ///< Its value.
  out,       ///< A variable to set.
  place,     ///< Its address, to read at.
  writable,  ///< Its address, to read and write at.
  position,  ///< Its offset. The view has no storage.
  result,    ///< Nothing: a reduction's kernel writes it. Always the first.
};

struct OperandSlot {
  Role role;
  ViewRef view;

  DType dtype() const { return role == Role::position ? int64 : view->storage->dtype; }
  bool is_written() const {
    return role == Role::out || role == Role::writable || role == Role::result;
  }
  /// Whether its stride decides the kernel's class.
  bool is_classed() const { return role != Role::position && role != Role::result; }
};

/// An operation's own source. The body knows slot 2 as `v2`, and scalar 0 as `scalars.s0`.
struct Code {
  std::string before;
  std::string body;
  std::vector<DType> dtypes;  ///< Any that it names, beyond those of the slots and scalars.
  std::string label;
  /// If there is one, a body that says whether `apply<true>` may do for an element.
  std::string quick_test;
};

/// What to do for each element, and with which arrays and numbers.
struct Operation {
  static constexpr std::size_t max_slots = 24;
  static constexpr std::size_t max_scalars = 32;

  void add_scalar(DType dtype, const std::array<std::uint64_t, 2>& words) {
    scalar_types.push_back(dtype);
    scalar_words.insert(scalar_words.end(), words.begin(),
                        words.end() - (dtype == complex128 ? 0 : 1));
  }

  std::vector<OperandSlot> slots;
  std::vector<DType> scalar_types;
  std::vector<std::uint64_t> scalar_words;  ///< One for each, and two for a complex128.
  /// Two operations with the same slots, scalar types and `identity` have the same code.
  std::string identity;
  std::function<Code()> write;
};

/// The most elements for which the widest slot still moves 16 bytes at once.
int pack_width(const Operation& operation);

/// The kernel's source, with the operation's code in it.
Template template_for(const Operation& operation, Entry entry);

}  // namespace kjit::runtime
