#include "expression/deferred.h"

#include <kjit/array/fuse.h>

#include <algorithm>
#include <span>

#include "expression/program.h"
#include "launch/schedules.h"

namespace kjit::runtime {
namespace {

thread_local int open_fusions = 0;
/// Temporaries are gone by the time that anything is computed, and so never get memory.
thread_local std::vector<std::weak_ptr<Storage>> noted;

using Storages = std::vector<std::shared_ptr<Storage>>;

Storages still_deferred() {
  Storages held;
  std::erase_if(noted, [&](const std::weak_ptr<Storage>& weak) {
    auto storage = weak.lock();
    if (!storage || !storage->deferred) return true;
    held.push_back(std::move(storage));
    return false;
  });
  return held;
}

void add_output(Program& program, const std::shared_ptr<Storage>& storage) {
  const Extents& shape = storage->deferred_shape;
  const auto whole = std::make_shared<View>(View{storage, shape, row_major_strides(shape)});
  program.store(program.add_slot(Role::out, whole), *storage->deferred);
}

bool fit_one_kernel(std::span<const std::shared_ptr<Storage>> group) {
  Program program;
  for (const auto& storage : group) add_output(program, storage);
  return program.fits_a_kernel(group[0]->deferred_shape.size());
}

void compute_together(std::span<const std::shared_ptr<Storage>> group) {
  Program program;
  for (const auto& storage : group) {
    storage->allocate();
    add_output(program, storage);
  }
  run_elementwise(program.finish(), group[0]->deferred_shape, group[0]->runtime);
  for (const auto& storage : group) storage->deferred = nullptr;
}

/// Those of one shape share a kernel, and so the work that they have in common.
void compute(Storages rest) {
  while (!rest.empty()) {
    Storages group{rest.front()};
    std::erase_if(rest, [&](const std::shared_ptr<Storage>& next) {
      if (next == group[0]) return true;
      if (next->deferred_shape != group[0]->deferred_shape ||
          &state_of(next->runtime) != &state_of(group[0]->runtime)) {
        return false;
      }
      group.push_back(next);
      if (fit_one_kernel(group)) return true;
      group.pop_back();
      return false;
    });
    compute_together(group);
  }
}

bool reads(const Node& node, const View& view) {
  Program program;
  program.add(node);
  return std::ranges::any_of(program.finish().slots,
                             [&](const Slot& slot) { return may_overlap(*slot.view, view); });
}

}  // namespace

NodeRef node_of(const Array& array) {
  const ViewRef& view = view_of(array);
  Storage& storage = *view->storage;
  if (storage.deferred && view->shape == storage.deferred_shape && view->offset == 0 &&
      view->is_contiguous()) {
    return storage.deferred;
  }
  settle(view->storage);
  return load(view);
}

void settle(const std::shared_ptr<Storage>& storage) {
  if (storage->deferred) compute_together({&storage, 1});
}

void compute_deferred() { compute(still_deferred()); }

void prepare_to_write(const View& view) {
  settle(view.storage);
  if (noted.empty()) return;
  Storages readers = still_deferred();
  std::erase_if(readers, [&](const auto& storage) { return !reads(*storage->deferred, view); });
  compute(std::move(readers));
}

void write_through(const ViewRef& destination, const Node& node) {
  Program program;
  program.store(program.add_slot(Role::out, destination), node);
  Operation& operation = program.finish();
  for (Slot& slot : std::span(operation.slots).subspan(1))
    slot.view = apart_from(*destination, slot.view);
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
  if (noted.empty()) return false;
  Program program;
  program.add(node);
  return !program.fits_a_kernel(rank);
}

Array result_of(std::string_view operation, Extents shape, const Runtime& on, NodeRef node) {
  Array result = unallocated(operation, std::move(shape), node->dtype, on);
  const ViewRef& view = view_of(result);
  if (open_fusions == 0) {
    Program program;
    view->storage->allocate();
    program.store(program.add_slot(Role::out, view), *node);
    run_elementwise(program.finish(), view->shape, on);
  } else {
    view->storage->deferred = std::move(node);
    view->storage->deferred_shape = view->shape;
    if (noted.size() == noted.capacity()) still_deferred();
    noted.push_back(view->storage);
  }
  return result;
}

Fusion::Fusion() { ++open_fusions; }

Fusion::~Fusion() {
  try {
    close();
  } catch (const Error&) {
    // An exception is on its way already. What is left is computed when it is used.
  }
}

void Fusion::close() {
  if (std::exchange(is_open_, false) && --open_fusions == 0) {
    compute_deferred();
    noted.clear();
  }
}

}  // namespace kjit::runtime
