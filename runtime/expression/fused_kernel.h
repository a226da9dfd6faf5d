// Turns an expression into the code of one kernel.
#pragma once

#include "expression/node.h"
#include "launch/operation.h"

namespace kjit::runtime {

/// Nodes in the order of their computing, each once, as an operation. It refers to the nodes.
class FusedKernel {
 public:
  FusedKernel();
  FusedKernel(const FusedKernel&) = delete;
  FusedKernel& operator=(const FusedKernel&) = delete;

  /// A slot that no node loads. Returns its number.
  std::size_t add_slot(Role role, ViewRef view);
  /// Returns the node's number.
  std::size_t add(const Node& node);
  /// Sets an `out` slot to a node.
  void store(std::size_t slot, const Node& node);

  /// Whether one kernel can take it, and a reduction's slots too, over a shape of this rank.
  bool fits_a_kernel(std::size_t rank) const;

  /// `before` and `after` go around the nodes' code, which knows node 3 as `n3`. `name`, a literal,
  /// says what they do.
  Operation& finish(std::string_view name = {}, std::string before = {}, std::string after = {});

 private:
  struct Step {
    const Node* node;
    std::array<std::uint16_t, 3> from;  ///< Its arguments' numbers, its slot or its scalar.
  };
  std::string expression(const Step& step) const;
  std::string label() const;
  Code write() const;

  std::vector<Step> steps_;
  std::vector<std::pair<std::size_t, std::size_t>> stores_;
  std::string_view name_;
  std::string before_;
  std::string after_;
  Operation operation_;
};

}  // namespace kjit::runtime
