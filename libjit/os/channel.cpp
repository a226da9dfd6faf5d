#include "os/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "base/hash.h"

namespace kjit::os {
namespace {

using Length = std::uint64_t;

bool is_temporary(int error) { return error == EAGAIN || error == EINTR; }

Length length_at(const std::string& bytes) {
  Length length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  return length;
}

}  // namespace

std::pair<Descriptor, Descriptor> Channel::pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw SystemError("socketpair");
  }
  std::pair made{Descriptor(ends[0]), Descriptor(ends[1])};
  made.first.keep_from_children();
  made.second.keep_from_children();
  return made;
}

void Channel::post(std::string_view message) {
  const Length length = message.size();
  outgoing_.append(bytes_of(length)).append(message);
}

bool Channel::has_message() const {
  return incoming_.size() >= sizeof(Length) &&
         incoming_.size() - sizeof(Length) >= length_at(incoming_);
}

Channel::State Channel::exchange(std::chrono::milliseconds patience) {
  if (has_message()) return State::received;
  pollfd watch{socket_.get(), static_cast<short>(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
  if (::poll(&watch, 1, static_cast<int>(patience.count())) <= 0) return State::waiting;

  if ((watch.revents & POLLOUT) != 0) {
    const ssize_t count = ::send(socket_.get(), outgoing_.data() + sent_, outgoing_.size() - sent_,
                                 MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count > 0) sent_ += static_cast<std::size_t>(count);
    if (sent_ == outgoing_.size() || (count < 0 && !is_temporary(errno))) {
      outgoing_ = {};
      sent_ = 0;
    }
  }
  if ((watch.revents & ~POLLOUT) != 0) {
    std::array<char, 32768> buffer;
    const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && !is_temporary(errno))) return State::closed;
    if (count > 0) incoming_.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return has_message() ? State::received : State::waiting;
}

std::string Channel::take_message() {
  const Length length = length_at(incoming_);
  std::string message = incoming_.substr(sizeof length, length);
  incoming_ = incoming_.substr(sizeof length + length);
  return message;
}

std::optional<std::string> Channel::receive() {
  State state = State::waiting;
  while (state == State::waiting) state = exchange(std::chrono::hours(1));
  return state == State::received ? std::optional(take_message()) : std::nullopt;
}

bool Channel::is_closed(std::chrono::milliseconds patience) const {
  pollfd watch{socket_.get(), POLLRDHUP, 0};
  return ::poll(&watch, 1, static_cast<int>(patience.count())) > 0;
}

}  // namespace kjit::os
