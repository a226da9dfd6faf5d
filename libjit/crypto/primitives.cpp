#include "crypto/primitives.h"

#include <kjit/error.h>

#include <memory>

#include "os/fork.h"
#include "vendor/crypto.h"

namespace kjit::crypto {
namespace {

const vendor::Crypto& libcrypto() {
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

unsigned char* room_in(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

std::string digest_by(const auto& compute) {
  const os::NoFork guard;
  std::string digest(32, '\0');
  if (compute(room_in(digest)) == nullptr) {
    throw Error("OpenSSL refuses to compute SHA-256; check its configuration");
  }
  return digest;
}

void require(bool has_worked) {
  if (!has_worked) throw Error("OpenSSL refuses to use Ed25519; check its configuration");
}

/// A key, and a context for one use of it.
struct Ed25519 {
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Ed25519(decltype(vendor::Crypto::private_key) vendor::Crypto::* load, std::string_view bytes)
      : key((libcrypto().*load)(vendor::crypto_ed25519, nullptr, data_of(bytes), bytes.size()),
            libcrypto().free_key) {
    require(key && context);
  }

  os::NoFork guard;
  Handle key;
  Handle context{libcrypto().create_context(), libcrypto().free_context};
};

}  // namespace

std::string sha256(std::string_view bytes) {
  return digest_by(
      [&](unsigned char* out) { return libcrypto().sha256(data_of(bytes), bytes.size(), out); });
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  return digest_by([&](unsigned char* out) {
    return libcrypto().hmac(libcrypto().sha256_method(), key.data(), static_cast<int>(key.size()),
                            data_of(bytes), bytes.size(), out, nullptr);
  });
}

bool equal_secrets(std::string_view a, std::string_view b) {
  const os::NoFork guard;
  return a.size() == b.size() && libcrypto().compare(a.data(), b.data(), a.size()) == 0;
}

std::string ed25519_generate() {
  const os::NoFork guard;
  std::string key(key_size, '\0');
  require(libcrypto().random(room_in(key), key_size) == 1);
  return key;
}

std::string ed25519_public_key(std::string_view private_key) {
  const Ed25519 pair(&vendor::Crypto::private_key, private_key);
  std::string bytes(key_size, '\0');
  std::size_t size = bytes.size();
  require(libcrypto().public_bytes(pair.key.get(), room_in(bytes), &size) == 1);
  return bytes;
}

std::string ed25519_sign(std::string_view private_key, std::string_view message) {
  const Ed25519 signer(&vendor::Crypto::private_key, private_key);
  void* const context = signer.context.get();
  std::string signature(2 * key_size, '\0');
  std::size_t size = signature.size();
  require(libcrypto().start_signing(context, nullptr, nullptr, nullptr, signer.key.get()) == 1);
  require(libcrypto().sign(context, room_in(signature), &size, data_of(message), message.size()) ==
          1);
  return signature;
}

bool ed25519_verify(std::string_view public_key, std::string_view message,
                    std::string_view signature) {
  const Ed25519 signer(&vendor::Crypto::public_key, public_key);
  void* const context = signer.context.get();
  require(libcrypto().start_verifying(context, nullptr, nullptr, nullptr, signer.key.get()) == 1);
  const bool is_valid = libcrypto().verify(context, data_of(signature), signature.size(),
                                           data_of(message), message.size()) == 1;
  if (!is_valid) libcrypto().clear_errors();  // The thread's next use of TLS would find them.
  return is_valid;
}

void keep_at_exit() try {
  const os::NoFork guard;
  libcrypto();
} catch (const Error&) {
  return;
}

}  // namespace kjit::crypto
