#include <kjit/binary.h>

#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "core/binary_data.h"
#include "formats/elf.h"
#include "formats/inspect.h"
#include "os/files.h"

namespace kjit {

formats::Contents formats::read_binary(std::string_view bytes) {
  if (bytes.size() > limits::binary_bytes) throw Malformed("it is past the limit of 900 MiB");
  if (bytes.starts_with("\x03\x02\x23\x07")) return read_spirv(bytes);
  if (Elf::matches(bytes)) {
    const unsigned machine = read_at<Elf64_Ehdr>(bytes, 0).e_machine;
    if (machine == EM_CUDA) return read_cubin(bytes);
    if (machine == EM_AMDGPU) return read_hsaco(bytes);
  }
  throw Malformed("it is not a cubin, an hsaco or SPIR-V; PTX and source go in a Template");
}

namespace {

Binary load(std::string bytes, std::string_view name) try {
  formats::Contents contents = formats::read_binary(bytes);
  const Digest digest = hash(bytes);
  return as_binary(
      std::make_shared<const BinaryData>(StoredResult{.key = {digest},
                                                      .origin = Origin::file,
                                                      .code = make_bytes(std::move(bytes)),
                                                      .code_digest = digest,
                                                      .metadata = std::move(contents.metadata)},
                                         Target::parse(contents.target)));
} catch (const Error& error) {
  throw InvalidArgument(concat("can't load ", name, ": ", error.what()));
}

}  // namespace

Binary Binary::from_bytes(std::string bytes) { return load(std::move(bytes), "the binary"); }

Binary Binary::from_file(const std::string& path) {
  return load(os::read_user_file(path, limits::binary_bytes), in_quotes(path));
}

}  // namespace kjit
