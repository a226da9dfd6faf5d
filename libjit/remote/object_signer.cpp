#include "remote/object_signer.h"

#include "core/codec.h"
#include "remote/stores/crypto.h"

namespace kjit::remote {
namespace {

constexpr std::string_view magic = "kjtr";
constexpr std::size_t signature_size = 32;
constexpr std::size_t signed_start = magic.size() + signature_size;

}  // namespace

Object ObjectSigner::sign(std::string name, std::string_view body) const {
  std::string bytes = concat(magic, std::string(signature_size, '\0'), name, body);
  if (!key_.empty()) {
    bytes.replace(magic.size(), signature_size,
                  hmac_sha256(key_, std::string_view(bytes).substr(signed_start)));
  }
  return {std::move(name), std::move(bytes)};
}

std::string_view ObjectSigner::verify(std::string_view name, std::string_view bytes) const {
  if (!bytes.starts_with(magic) || bytes.size() < signed_start + name.size()) {
    throw Malformed("it is cut short, or not kjit's");
  }
  const std::string_view signature = bytes.substr(magic.size(), signature_size);
  const std::string_view content = bytes.substr(signed_start);
  if (!key_.empty() && !equal_secrets(signature, hmac_sha256(key_, content))) {
    throw Malformed(signature.find_first_not_of('\0') == signature.npos
                        ? "it is not signed"
                        : "it was changed, or signed with another KJIT_REMOTE_KEY");
  }
  if (!content.starts_with(name)) throw Malformed("it belongs under another name");
  return content.substr(name.size());
}

}  // namespace kjit::remote
