// libcurl makes every connection, Redis's too: it resolves names, connects and verifies
// certificates without blocking, so one deadline covers them all.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "os/fork.h"
#include "os/sockets.h"
#include "remote/stores/deadline.h"
#include "remote/stores/tls_files.h"
#include "vendor/curl.h"

namespace kjit::remote {

/// Opens libcurl, or throws Error.
const vendor::Curl& curl();

/// Held for each call that may use a socket or TLS.
struct CurlCall {
  os::NoFork no_fork;
  os::NoSigpipe no_sigpipe;
};

/// Runs transfers side by side, and keeps their connections for later ones.
class Multi {
 public:
  Multi();

  struct Finished {
    CURL* handle;
    CURLcode result;
  };
  /// Waits until at least one transfer has finished.
  std::vector<Finished> run(const Deadline& deadline);
  CURLM* handle() const { return handle_.get(); }

 private:
  std::unique_ptr<CURLM, void (*)(CURLM*)> handle_;
};

/// One request, or one bare connection. It starts at the next `Multi::run`.
class Transfer {
 public:
  Transfer(Multi& multi, const std::string& url, const TlsFiles& tls);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  template <class Value>
  void set(CURLoption option, Value value) {
    check(curl().set_option(handle_.get(), option, value));
  }
  template <class Value>
  Value info(CURLINFO what) const {
    Value value{};
    curl().get_info(handle_.get(), what, &value);
    return value;
  }
  std::string explain(CURLcode result) const;
  /// Throws CacheError unless all is well.
  void check(CURLcode result) const;
  CURL* handle() const { return handle_.get(); }

 private:
  Multi& multi_;
  std::unique_ptr<CURL, void (*)(CURL*)> handle_;
};

}  // namespace kjit::remote
