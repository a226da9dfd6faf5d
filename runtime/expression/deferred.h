// When nodes are computed: at once, or in a fusion, as late as keeps the meaning.
#pragma once

#include "expression/node.h"

namespace kjit::runtime {

/// An array's elements: its node if it is deferred, and otherwise a load.
NodeRef node_of(const Array& array);

/// Computes the storage's elements, if they are deferred.
void materialize(const std::shared_ptr<Storage>& storage);
/// Computes what this thread has deferred and still holds.
void compute_deferred();
/// All of a view's memory, computed, with this thread's stream ordered after its last write.
const Buffer& ready_to_read(const View& view);
/// Call before writing to a view: computes it, and all that is still to be made from it.
void prepare_to_write(const View& view);

/// If the view is all of a result that this thread has deferred, makes the node its new value.
bool redefine(const View& view, const NodeRef& node);
/// Computes a node into a view that it may overlap.
void write_through(const ViewRef& destination, const Node& node);
/// `read`, or a copy of it if writing each element of `written` could change another one's input.
ViewRef apart_from(const View& written, const ViewRef& read);

/// Whether deferred arguments have made a node too much for one kernel.
bool is_too_big(const Node& node, std::size_t rank);

/// The node that `build` makes with `node_of`, for one kernel over a shape of this rank.
NodeRef bounded(std::size_t rank, const auto& build) {
  if (NodeRef node = build(); !is_too_big(*node, rank)) return node;
  compute_deferred();
  return build();
}

/// A new array of the node's values.
Array result_of(std::string_view operation, Extents shape, const Runtime& on, NodeRef node);

}  // namespace kjit::runtime
