#include "os/sockets.h"

#include <poll.h>
#include <sys/socket.h>

namespace kjit::os {

Descriptor open_socket(int family, int type, int protocol) {
  return Descriptor(::socket(family, type | SOCK_CLOEXEC, protocol));
}

void wait_for_socket(int socket, bool wants_to_write, std::chrono::milliseconds patience) {
  pollfd watched{socket, static_cast<short>(wants_to_write ? POLLIN | POLLOUT : POLLIN), 0};
  ::poll(&watched, 1, static_cast<int>(patience.count()));
}

NoSigpipe::NoSigpipe() {
  ::sigemptyset(&sigpipe_);
  ::sigaddset(&sigpipe_, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &sigpipe_, &before_);
}

NoSigpipe::~NoSigpipe() {
  if (::sigismember(&before_, SIGPIPE) == 1) return;
  const timespec no_wait{};
  ::sigtimedwait(&sigpipe_, nullptr, &no_wait);
  ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

}  // namespace kjit::os
