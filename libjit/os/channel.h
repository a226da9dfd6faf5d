// The connection between a host and a worker.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "os/descriptor.h"

namespace kjit::os {

/// One end of a connection that carries whole messages. It never raises SIGPIPE, and each call
/// takes a bounded time, so a stopped peer can't block its user.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  /// Two connected sockets, which a forked child doesn't keep. Throws SystemError.
  static std::pair<Descriptor, Descriptor> pair();

  /// Queues a message. `exchange` sends it.
  void post(std::string_view message);

  enum class State { waiting, received, closed };
  /// Sends and receives for about `patience` at most, until a message is complete.
  State exchange(std::chrono::milliseconds patience);
  std::string take_message();

  /// Blocks until the next message. Nothing if the peer has gone.
  std::optional<std::string> receive();
  /// Whether the peer has gone, waiting that long for it. Safe beside the other calls.
  bool is_closed(std::chrono::milliseconds patience) const;

 private:
  bool has_message() const;

  Descriptor socket_;
  std::string outgoing_;
  std::size_t sent_ = 0;
  std::string incoming_;
};

}  // namespace kjit::os
