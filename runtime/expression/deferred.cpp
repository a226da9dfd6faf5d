#include "expression/deferred.h"

#include <kjit/array/fuse.h>

#include <algorithm>
#include <list>
#include <map>
#include <span>

#include "core/errors.h"
#include "expression/deferred_registry.h"
#include "expression/fused_kernel.h"
#include "launch/schedules.h"

namespace kjit::runtime {
namespace {

thread_local int open_fusions = 0;

bool is_own_and_whole(const View& view) {
  const Storage::Deferred& deferred = view.storage->deferred;
  return deferred.is_set && open_fusions > 0 && deferred.thread == std::this_thread::get_id() &&
         view.shape == deferred.shape && view.offset == 0 && view.is_contiguous();
}

/// One kernel for several deferred results.
struct Outputs {
  /// Leaves out one that has been computed.
  void add(const std::shared_ptr<Storage>& storage) {
    if (!nodes.emplace_back(node_in(*storage))) return;
    const Extents& shape = storage->deferred.shape;
    const auto whole = std::make_shared<View>(View{storage, shape, row_major_strides(shape)});
    program.store(program.add_slot(Role::out, whole), *nodes.back());
  }
  std::vector<NodeRef> nodes;
  FusedKernel program;
};

/// A wait for a compile runs the host's signal handlers, which may come back for the same array.
class ComputeLock {
 public:
  explicit ComputeLock(Storage::Deferred& deferred) : deferred_(deferred) {
    if (deferred.computed_by == std::this_thread::get_id()) {
      refuse("fuse", "a signal handler can't use the arrays of a function that it interrupted");
    }
    deferred.computing.lock();
    deferred.computed_by = std::this_thread::get_id();
  }
  ComputeLock(const ComputeLock&) = delete;
  ComputeLock& operator=(const ComputeLock&) = delete;
  ~ComputeLock() {
    deferred_.computed_by = std::thread::id();
    deferred_.computing.unlock();
  }

 private:
  Storage::Deferred& deferred_;
};

void compute_together(std::span<const std::shared_ptr<Storage>> group) {
  std::list<ComputeLock> locks;
  for (const auto& storage : group) {
    locks.emplace_back(storage->deferred);
    storage->allocate();
  }
  Outputs outputs;
  for (const auto& storage : group) outputs.add(storage);
  const Operation& operation = outputs.program.finish();
  if (!operation.slots.empty()) {
    run_elementwise(operation, group[0]->deferred.shape, group[0]->runtime);
  }
  for (const auto& storage : group) set_node(*storage, nullptr);
}

/// How many of these, from the first on, fit one kernel.
std::size_t count_that_fit(std::span<const std::shared_ptr<Storage>> alike) {
  Outputs outputs;
  for (std::size_t count = 0; count < alike.size(); ++count) {
    outputs.add(alike[count]);
    if (count > 0 && !outputs.program.fits_a_kernel(alike[0]->deferred.shape.size())) return count;
  }
  return alike.size();
}

/// Those of one shape share a kernel, and so the work that they have in common.
void compute(const Storages& all) {
  if (all.size() == 1) return compute_together(all);
  std::map<std::pair<const State*, Extents>, std::size_t> numbers;
  std::vector<Storages> groups;
  for (const auto& storage : all) {
    const auto [place, is_new] = numbers.try_emplace(
        {Inside::data(storage->runtime).get(), storage->deferred.shape}, groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(storage);
  }
  for (std::span<const std::shared_ptr<Storage>> rest : groups) {
    while (!rest.empty()) {
      const std::size_t count = count_that_fit(rest);
      compute_together(rest.first(count));
      rest = rest.subspan(count);
    }
  }
}

bool reads(const Storage& storage, const View& view) {
  const NodeRef node = node_in(storage);
  FusedKernel program;
  if (node) program.add(*node);
  return std::ranges::any_of(program.finish().slots, [&](const OperandSlot& slot) {
    return may_overlap(*slot.view, view);
  });
}

}  // namespace

NodeRef node_of(const Array& array) {
  const ViewRef& view = view_of(array);
  if (is_own_and_whole(*view)) {
    if (NodeRef node = node_in(*view->storage)) return node;
  }
  materialize(view->storage);
  return load(view);
}

void materialize(const std::shared_ptr<Storage>& storage) {
  if (storage->deferred.is_set) compute_together({&storage, 1});
}

void compute_deferred() {
  Storages own = still_deferred();
  std::erase_if(
      own, [](const auto& each) { return each->deferred.thread != std::this_thread::get_id(); });
  if (own.empty()) return;
  compute(own);
  still_deferred();  // So that writes find the registry empty again.
}

const Buffer& ready_to_read(const View& view) {
  materialize(view.storage);
  return view.storage->for_reading();
}

void prepare_to_write(const View& view) {
  materialize(view.storage);
  // Or each of many writes would look through each of many results.
  constexpr std::size_t most_searched = 64;
  if (still_deferred().size() > most_searched) compute_deferred();
  Storages readers = still_deferred();
  std::erase_if(readers, [&](const auto& storage) { return !reads(*storage, view); });
  compute(readers);
}

bool redefine(const View& view, const NodeRef& node) {
  if (!is_own_and_whole(view)) return false;
  set_node(*view.storage, node);
  return true;
}

void write_through(const ViewRef& destination, const Node& node) {
  FusedKernel program;
  program.store(program.add_slot(Role::out, destination), node);
  Operation& operation = program.finish();
  for (OperandSlot& slot : std::span(operation.slots).subspan(1)) {
    slot.view = apart_from(*destination, slot.view);
  }
  run_elementwise(operation, destination->shape, destination->storage->runtime);
}

ViewRef apart_from(const View& written, const ViewRef& read) {
  if (!may_overlap(written, *read) || coincide(written, *read)) return read;
  const Storage& source = *read->storage;
  const Array copy = allocated("copy", read->shape, source.dtype, source.runtime);
  write_through(view_of(copy), *load(read));
  return view_of(copy);
}

bool is_too_big(const Node& node, std::size_t rank) {
  if (open_fusions == 0) return false;
  FusedKernel program;
  program.add(node);
  return !program.fits_a_kernel(rank);
}

Array result_of(std::string_view operation, Extents shape, const Runtime& on, NodeRef node) {
  Array result = unallocated(operation, std::move(shape), node->dtype, on);
  const ViewRef& view = view_of(result);
  if (open_fusions == 0) {
    FusedKernel program;
    view->storage->allocate();
    program.store(program.add_slot(Role::out, view), *node);
    run_elementwise(program.finish(), view->shape, on);
  } else {
    note(*view, std::move(node));
  }
  return result;
}

Fusion::Fusion() { ++open_fusions; }

Fusion::Fusion(std::string_view name) : Fusion() {
  if (!name.empty()) name_ = std::make_unique<KernelName>(name);
}

Fusion::~Fusion() {
  try {
    close();
  } catch (const Error&) {
    // An exception is on its way already. What is left is computed when it is used.
  }
}

void Fusion::close() {
  if (std::exchange(is_open_, false) && --open_fusions == 0) compute_deferred();
}

void Fusion::flush() { compute_deferred(); }

}  // namespace kjit::runtime
