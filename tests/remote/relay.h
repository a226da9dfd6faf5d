#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <thread>

#include "os/descriptor.h"

namespace test {

/// A port of the loopback address that nothing listens on.
unsigned free_port();
/// Empty if nothing listens there.
kjit::os::Descriptor connect_to(unsigned port);

/// Stands between clients and a server on loopback, as a network does.
class Relay {
 public:
  explicit Relay(unsigned server_port);

  const unsigned port = free_port();

  /// Of a round trip. Connecting takes one too.
  std::atomic<std::chrono::milliseconds> delay{};
  /// Each connection is closed when the server has sent this much on it.
  std::atomic<std::size_t> cut_after{SIZE_MAX};

  std::atomic<std::uint64_t> round_trips{0};  ///< Times that a server answered a client.
  std::atomic<std::uint64_t> bytes_up{0};
  std::atomic<std::uint64_t> bytes_down{0};

 private:
  void accept(const std::stop_token& stop);
  void carry(const std::stop_token& stop, const kjit::os::Descriptor& client);

  unsigned server_port_;
  kjit::os::Descriptor listener_;
  std::list<std::jthread> connections_;
  std::jthread acceptor_;
};

}  // namespace test
