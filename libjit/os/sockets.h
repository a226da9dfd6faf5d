// Sockets that neither raise signals nor pass to a forked child.
#pragma once

#include <chrono>
#include <csignal>

#include "os/descriptor.h"

namespace kjit::os {

/// A socket that no program started later inherits. Empty if none can be had.
Descriptor open_socket(int family, int type, int protocol);

/// Returns when the socket has something to read, or room to write if that is wanted, or after
/// `patience`.
void wait_for_socket(int socket, bool wants_to_write, std::chrono::milliseconds patience);

/// While it lives, a write by this thread to a closed socket fails without ending the process.
class NoSigpipe {
 public:
  NoSigpipe();
  NoSigpipe(const NoSigpipe&) = delete;
  NoSigpipe& operator=(const NoSigpipe&) = delete;
  ~NoSigpipe();

 private:
  sigset_t sigpipe_;
  sigset_t before_;
};

}  // namespace kjit::os
