// A pool of connections to a remote store.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "remote/stores/stores.h"

namespace kjit::remote {

/// A store for many threads: each call gets a connection of its own, and a deadline. Calls throw as
/// Store's do, or Cancelled.
class Client {
 public:
  Client(Connector connect, std::chrono::milliseconds timeout)
      : connect_(std::move(connect)), timeout_(timeout) {}

  Store::Replies get(std::span<const std::string> names);
  void put(std::span<const Object> objects);
  void remove(std::span<const std::string> names);
  /// Visits each page. False if the store can't list.
  bool list(const std::function<void(const Page&)>& visit);
  Store::Replies take(std::span<const Lease> leases, std::chrono::milliseconds term);
  void renew(std::span<const Lease> leases, std::chrono::milliseconds term);

  /// Whether the last few reads each took much of their time. Such a store never times out, and
  /// still costs more than compiling.
  bool is_dragging() const { return dragging_reads_ >= 3; }
  /// Ends the calls in progress, and all later ones.
  void cancel() { cancelled_ = true; }

 private:
  void use(const std::function<void(Store&, Deadline&)>& work);
  std::unique_ptr<Store> take_idle();
  void keep(std::unique_ptr<Store> store);

  const Connector connect_;
  const std::chrono::milliseconds timeout_;
  std::atomic<bool> cancelled_{false};
  std::atomic<unsigned> dragging_reads_{0};
  std::mutex mutex_;
  std::vector<std::unique_ptr<Store>> idle_;
};

}  // namespace kjit::remote
