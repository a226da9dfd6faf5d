#include "remote/stores/curl.h"

#include <system_error>

#include "crypto/primitives.h"

namespace kjit::remote {
namespace {

/// CURLOPT_QUICK_EXIT, since libcurl 7.87: giving up doesn't wait for a name server.
constexpr auto quick_exit = static_cast<CURLoption>(322);

curl_socket_t open_socket(void*, curlsocktype, curl_sockaddr* address) {
  return os::open_socket(address->family, address->socktype, address->protocol).release();
}

template <class Handle>
Handle* created(Handle* (*create)()) {
  const os::NoFork guard;
  Handle* const handle = create();
  if (handle == nullptr) throw CacheError("libcurl is out of memory or descriptors");
  return handle;
}

void destroy_multi(CURLM* handle) {
  const CurlCall guard;
  curl().multi_destroy(handle);
}

}  // namespace

const vendor::Curl& curl() {
  const os::NoFork guard;
  static const vendor::Curl api = [] {
    crypto::keep_at_exit();
    const vendor::Curl opened(
        os::SharedLibrary::first_of({"libcurl.so.4", "libcurl-gnutls.so.4"}, "libcurl"));
    if (opened.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw Error("libcurl can't start");
    return opened;
  }();
  return api;
}

Multi::Multi() : handle_(created(curl().multi_create), destroy_multi) {}

std::vector<Multi::Finished> Multi::run(const Deadline& deadline) {
  const auto check = [](CURLMcode status) {
    if (status != CURLM_OK) throw CacheError(concat("libcurl failed with code ", int{status}));
  };
  std::vector<Finished> finished;
  while (true) {
    int count = 0;
    {
      const CurlCall guard;
      check(curl().multi_perform(handle(), &count));
    }
    while (const CURLMsg* message = curl().multi_message(handle(), &count)) {
      finished.push_back({message->easy_handle, message->data.result});
    }
    if (!finished.empty()) return finished;
    const auto patience = static_cast<int>(deadline.next_wait().count());
    check(curl().multi_poll(handle(), nullptr, 0, patience, nullptr));
  }
}

Transfer::Transfer(Multi& multi, const std::string& url, const TlsFiles& tls)
    : multi_(multi), handle_(created(curl().create), curl().destroy) {
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_OPENSOCKETFUNCTION, open_socket);
  curl().set_option(handle(), quick_exit, 1L);
  if (!tls.authorities.empty()) {
    set(CURLOPT_CAINFO, tls.authorities.c_str());
    curl().set_option(handle(), CURLOPT_CAPATH, nullptr);
  }
  if (!tls.certificate.empty()) {
    set(CURLOPT_SSLCERT, tls.certificate.c_str());
    if (!tls.key.empty()) set(CURLOPT_SSLKEY, tls.key.c_str());
    set(CURLOPT_KEYPASSWD, "");  // Or OpenSSL would ask for one on the terminal.
  }
  curl().multi_add(multi.handle(), handle());
}

Transfer::~Transfer() {
  const CurlCall guard;
  curl().multi_remove(multi_.handle(), handle());
  handle_.reset();
}

// libcurl's detailed messages can quote a proxy's password, so only its fixed ones are used.
std::string Transfer::explain(CURLcode result) const {
  std::string message = curl().error_string(result);
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
    message += "; KJIT_REMOTE_CA_FILE names the authorities to trust";
  } else if (result == CURLE_SSL_CERTPROBLEM || result == CURLE_BAD_FUNCTION_ARGUMENT) {
    message =
        "the client certificate can't be used; KJIT_REMOTE_CERT_FILE and KJIT_REMOTE_CERT_KEY_FILE "
        "must be PEM files that belong together, with no passphrase";
  } else if (const auto cause = static_cast<int>(info<long>(CURLINFO_OS_ERRNO)); cause != 0) {
    message += concat(" (", std::generic_category().message(cause), ')');
  }
  return message;
}

void Transfer::check(CURLcode result) const {
  if (result != CURLE_OK) throw CacheError(explain(result));
}

}  // namespace kjit::remote
