#include "remote/client.h"

#include "remote/stores/partial_replies.h"

namespace kjit::remote {

Store::Replies Client::get(std::span<const std::string> names) {
  Store::Replies replies;
  if (names.empty()) return replies;
  use([&](Store& store, Deadline& deadline) {
    try {
      replies = store.get(names, deadline);
    } catch (const Incomplete&) {
      if (deadline.left() < timeout_ / 2) ++dragging_reads_;
      throw;
    }
    dragging_reads_ = deadline.is_dragging() ? dragging_reads_ + 1 : 0;
  });
  return replies;
}

void Client::put(std::span<const Object> objects) {
  if (objects.empty()) return;
  use([&](Store& store, Deadline& deadline) { store.put(objects, deadline); });
}

void Client::remove(std::span<const std::string> names) {
  if (names.empty()) return;
  use([&](Store& store, Deadline& deadline) { store.remove(names, deadline); });
}

bool Client::list(const std::function<void(const Page&)>& visit) {
  std::optional<Page> page = Page{};
  do {
    const std::string cursor = page->next;
    use([&](Store& store, Deadline& deadline) { page = store.list(cursor, deadline); });
    if (!page) return false;
    if (!cursor.empty() && page->next == cursor) throw CacheError("its list never ends");
    visit(*page);
  } while (!page->next.empty());
  return true;
}

Store::Replies Client::take(std::span<const Lease> leases, std::chrono::milliseconds term) {
  Store::Replies holders;
  use([&](Store& store, Deadline& deadline) { holders = store.take(leases, term, deadline); });
  return holders;
}

void Client::renew(std::span<const Lease> leases, std::chrono::milliseconds term) {
  if (leases.empty()) return;
  use([&](Store& store, Deadline& deadline) { store.renew(leases, term, deadline); });
}

void Client::use(const std::function<void(Store&, Deadline&)>& work) {
  Deadline deadline(timeout_, &cancelled_);
  const auto work_on = [&](std::unique_ptr<Store> store) {
    try {
      work(*store, deadline);
    } catch (...) {
      // The idle ones are as old: they may lead to a former primary, or have expired credentials.
      while (take_idle()) continue;
      throw;
    }
    keep(std::move(store));
  };
  try {
    if (auto idle = take_idle()) return work_on(std::move(idle));
  } catch (const Disconnected&) {
    // Servers close idle connections, and restart.
  }
  work_on(connect_());
}

std::unique_ptr<Store> Client::take_idle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Store> store = std::move(idle_.back());
  idle_.pop_back();
  return store;
}

void Client::keep(std::unique_ptr<Store> store) {
  constexpr std::size_t most_idle = 8;
  const std::lock_guard lock(mutex_);
  if (idle_.size() < most_idle) idle_.push_back(std::move(store));
}

}  // namespace kjit::remote
