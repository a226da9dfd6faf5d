#include "expression/deferred_registry.h"

namespace kjit::runtime {
namespace {

/// Nothing is destroyed under it, because that can run the host's code.
std::mutex mutex;
std::atomic<bool> is_empty{true};

std::vector<std::weak_ptr<Storage>>& noted() {
  static auto& all = *new std::vector<std::weak_ptr<Storage>>;
  return all;
}

}  // namespace

void note(const View& whole, NodeRef node) {
  whole.storage->deferred.shape = whole.shape;
  whole.storage->deferred.thread = std::this_thread::get_id();
  set_node(*whole.storage, std::move(node));
  const std::lock_guard lock(mutex);
  if (noted().size() == noted().capacity()) {
    std::erase_if(noted(), [](const auto& weak) { return weak.expired(); });
    noted().reserve(2 * noted().size());
  }
  noted().push_back(whole.storage);
  is_empty = false;
}

Storages still_deferred() {
  Storages held;
  if (is_empty) return held;
  {
    const std::lock_guard lock(mutex);
    std::erase_if(noted(), [&](const std::weak_ptr<Storage>& weak) {
      return !held.emplace_back(weak.lock()) || !held.back()->deferred.is_set;
    });
    is_empty = noted().empty();
  }
  std::erase_if(held, [](const auto& storage) { return !storage || !storage->deferred.is_set; });
  return held;
}

NodeRef node_in(const Storage& storage) {
  const std::lock_guard lock(mutex);
  return storage.deferred.node;
}

void set_node(Storage& storage, NodeRef node) {
  const std::lock_guard lock(mutex);
  storage.deferred.is_set = node != nullptr;
  storage.deferred.node.swap(node);
}

}  // namespace kjit::runtime
