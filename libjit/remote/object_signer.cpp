#include "remote/object_signer.h"

#include "core/codec.h"
#include "crypto/primitives.h"

namespace kjit::remote {
namespace {

/// An object's first letters say how it is signed.
constexpr std::string_view by_secret = "kjtr";
constexpr std::string_view by_key_pair = "kjt2";
constexpr std::size_t hmac_size = 32;

}  // namespace

Object ObjectSigner::sign(std::string name, std::string_view body) const {
  std::string bytes = concat(name, body);
  bytes.insert(0, keys_.can_sign()  ? concat(by_key_pair, keys_.sign(by_key_pair, bytes))
                  : secret_.empty() ? concat(by_secret, std::string(hmac_size, '\0'))
                                    : concat(by_secret, crypto::hmac_sha256(secret_, bytes)));
  return {std::move(name), std::move(bytes)};
}

std::string_view ObjectSigner::verify(std::string_view name, std::string_view bytes) const {
  const bool is_by_pair = bytes.starts_with(by_key_pair);
  const std::size_t size = is_by_pair ? crypto::Keyring::signature_size : hmac_size;
  if ((!is_by_pair && !bytes.starts_with(by_secret)) ||
      bytes.size() < by_secret.size() + size + name.size()) {
    throw Malformed("it is cut short, or not kjit's");
  }
  const std::string_view signature = bytes.substr(by_secret.size(), size);
  const std::string_view content = bytes.substr(by_secret.size() + size);
  if (!secret_.empty() || !keys_.is_empty()) {
    is_by_pair ? keys_.verify(by_key_pair, content, signature) : verify_secret(content, signature);
  }
  if (!content.starts_with(name)) throw Malformed("it belongs under another name");
  return content.substr(name.size());
}

void ObjectSigner::verify_secret(std::string_view content, std::string_view signature) const {
  if (signature.find_first_not_of('\0') == signature.npos) throw Malformed("it is not signed");
  if (secret_.empty()) {
    throw Malformed("it was signed with a shared secret, and KJIT_REMOTE_KEY is not set");
  }
  if (!crypto::equal_secrets(signature, crypto::hmac_sha256(secret_, content))) {
    throw Malformed("it was changed, or signed with another KJIT_REMOTE_KEY");
  }
}

}  // namespace kjit::remote
