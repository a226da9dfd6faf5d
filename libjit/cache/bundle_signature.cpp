#include "cache/bundle_signature.h"

#include <fcntl.h>

#include "base/text.h"
#include "core/codec.h"
#include "os/files.h"

namespace kjit::cache {
namespace {

/// The file's last bytes. The digit is the signature's format.
constexpr std::string_view signature_mark = "kjtbsig1";

}  // namespace

void sign_bundle(const std::string& path, const crypto::Keyring& keys) {
  const os::Descriptor file(::open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
  if (!file ||
      !file.write(concat(keys.sign(signature_mark, file.read(SIZE_MAX)), signature_mark))) {
    throw os::SystemError("can't write " + in_quotes(path));
  }
}

Bytes read_signed_bundle(const std::string& path, const crypto::Keyring& keys) try {
  constexpr std::size_t trailer_size = crypto::Keyring::signature_size + signature_mark.size();
  std::optional<std::string> bytes = os::read_file(path);
  if (!bytes) throw os::SystemError("can't read it");
  if (bytes->size() < trailer_size || !bytes->ends_with(signature_mark)) {
    throw Malformed("it is not signed, and KJIT_REQUIRE_SIGNED_BUNDLES is set");
  }
  const std::size_t size = bytes->size() - trailer_size;
  const std::string signature = bytes->substr(size, crypto::Keyring::signature_size);
  bytes->resize(size);
  keys.verify(signature_mark, *bytes, signature);
  return make_bytes(std::move(*bytes));
} catch (const Error& error) {
  throw CacheError(error.what());
} catch (const std::bad_alloc&) {
  throw CacheError("it is too large to check in memory");
}

}  // namespace kjit::cache
