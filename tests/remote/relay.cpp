#include "remote/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <deque>

#include "base/hash.h"
#include "os/sockets.h"
#include "os/threads.h"

namespace test {
namespace {

using namespace kjit;
using namespace std::chrono_literals;

os::Descriptor socket_at(unsigned port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  os::Descriptor socket = os::open_socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return {};
  }
  return socket;
}

struct Packet {
  os::Clock::time_point due;
  std::string bytes;  ///< Empty for the connection's end.
};

}  // namespace

// Below those that the system gives to outgoing connections.
unsigned free_port() {
  while (true) {
    const auto port = static_cast<unsigned>(12'000 + random_digest().low % 20'000);
    if (socket_at(port, ::bind)) return port;
  }
}

os::Descriptor connect_to(unsigned port) { return socket_at(port, ::connect); }

Relay::Relay(unsigned server_port) : server_port_(server_port), listener_(socket_at(port, ::bind)) {
  if (::listen(listener_.get(), 512) != 0) throw os::SystemError("can't listen");
  acceptor_ = std::jthread([this](const std::stop_token& stop) { accept(stop); });
}

void Relay::accept(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    pollfd watched{listener_.get(), POLLIN, 0};
    if (::poll(&watched, 1, 20) <= 0) continue;
    connections_.emplace_back(
        [this](const std::stop_token& own, os::Descriptor client) { carry(own, client); },
        os::Descriptor(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)));
  }
  for (std::jthread& connection : connections_) connection.request_stop();
}

void Relay::carry(const std::stop_token& stop, const os::Descriptor& client) {
  const auto connected = os::Clock::now() + delay.load();
  const os::Descriptor server = connect_to(server_port_);
  const std::array sockets{client.get(), server.get()};
  std::array<pollfd, 2> ends{{{client.get(), POLLIN, 0}, {server.get(), POLLIN, 0}}};
  std::array<std::deque<Packet>, 2> from;
  std::string buffer(64 << 10, '\0');
  std::size_t served = 0;
  bool awaits_answer = false;

  while (server && !stop.stop_requested()) {
    std::chrono::nanoseconds patience = 20ms;
    for (const std::size_t side : {0U, 1U}) {
      for (; !from[side].empty() && from[side][0].due <= os::Clock::now(); from[side].pop_front()) {
        const std::string& bytes = from[side][0].bytes;
        if (::send(sockets[1 - side], bytes.data(), bytes.size(), MSG_NOSIGNAL) <= 0) return;
      }
      if (!from[side].empty()) patience = std::min(patience, from[side][0].due - os::Clock::now());
    }
    const timespec wait{0, std::max<long>(patience.count(), 0)};
    ::ppoll(ends.data(), ends.size(), &wait, nullptr);

    for (const std::size_t side : {0U, 1U}) {
      if (ends[side].revents == 0) continue;
      const bool is_server = side == 1;
      const std::size_t most =
          is_server ? cut_after - std::min<std::size_t>(served, cut_after) : SIZE_MAX;
      const auto count = static_cast<std::size_t>(std::max<ssize_t>(
          ::recv(sockets[side], buffer.data(), std::min(most, buffer.size()), 0), 0));
      from[side].push_back(
          {std::max(os::Clock::now(), connected) + delay.load() / 2, buffer.substr(0, count)});
      if (count == 0) ends[side].fd = -1;
      (is_server ? bytes_down : bytes_up) += count;
      if (is_server) served += count;
      if (count > 0 && std::exchange(awaits_answer, !is_server) && is_server) ++round_trips;
    }
  }
}

}  // namespace test
