#include "crypto/keyring.h"

#include <algorithm>

#include "base/text.h"
#include "core/codec.h"
#include "crypto/pem.h"
#include "crypto/primitives.h"

namespace kjit::crypto {
namespace {

std::vector<std::string> keys_of(const char* setting, std::string_view text, KeyKind kind) try {
  if (text.empty()) return {};
  return read_keys(text, kind);
} catch (const InvalidArgument& error) {
  throw InvalidArgument(concat(setting, ": ", error.what()));
}

std::string message_of(std::string_view purpose, std::string_view bytes) {
  return concat(purpose, '\0', sha256(bytes));
}

}  // namespace

Keyring::Keyring(const Config& config)
    : trusted_(keys_of("KJIT_TRUSTED_KEYS", config.trusted_keys, KeyKind::public_key)) {
  const auto own = keys_of("KJIT_SIGNING_KEY", config.signing_key, KeyKind::private_key);
  if (own.size() > 1) throw InvalidArgument("KJIT_SIGNING_KEY: it holds more than one key");
  if (!own.empty()) private_key_ = own[0];
}

std::string Keyring::sign(std::string_view purpose, std::string_view bytes) const {
  return ed25519_public_key(private_key_) + ed25519_sign(private_key_, message_of(purpose, bytes));
}

void Keyring::verify(std::string_view purpose, std::string_view bytes,
                     std::string_view signature) const {
  const std::string_view signer = signature.substr(0, key_size);
  if (std::ranges::count(trusted_, signer) == 0 &&
      !(can_sign() && signer == ed25519_public_key(private_key_))) {
    throw Malformed(concat("it was signed by the key ", one_line(signer, KeyKind::public_key),
                           ", which is not in KJIT_TRUSTED_KEYS"));
  }
  if (!ed25519_verify(signer, message_of(purpose, bytes), signature.substr(key_size))) {
    throw Malformed("it was changed after it was signed");
  }
}

}  // namespace kjit::crypto
