#include "remote/stores/crypto.h"

#include <kjit/error.h>

#include "os/fork.h"
#include "vendor/crypto.h"

namespace kjit::remote {
namespace {

const vendor::Crypto& crypto() {
  static const vendor::Crypto api = [] {
    const vendor::Crypto opened(
        os::SharedLibrary::first_of({"libcrypto.so.3", "libcrypto.so.1.1"}, "OpenSSL"));
    opened.init(vendor::crypto_no_cleanup_at_exit, nullptr);
    return opened;
  }();
  return api;
}

const unsigned char* data_of(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string digest_by(const auto& compute) {
  const os::NoFork guard;
  std::string digest(32, '\0');
  if (compute(reinterpret_cast<unsigned char*>(digest.data())) == nullptr) {
    throw Error("OpenSSL refuses to compute SHA-256; check its configuration");
  }
  return digest;
}

}  // namespace

std::string sha256(std::string_view bytes) {
  return digest_by(
      [&](unsigned char* out) { return crypto().sha256(data_of(bytes), bytes.size(), out); });
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  return digest_by([&](unsigned char* out) {
    return crypto().hmac(crypto().sha256_method(), key.data(), static_cast<int>(key.size()),
                         data_of(bytes), bytes.size(), out, nullptr);
  });
}

bool equal_secrets(std::string_view a, std::string_view b) {
  const os::NoFork guard;
  return a.size() == b.size() && crypto().compare(a.data(), b.data(), a.size()) == 0;
}

void keep_crypto_at_exit() try {
  const os::NoFork guard;
  crypto();
} catch (const Error&) {
  return;
}

}  // namespace kjit::remote
