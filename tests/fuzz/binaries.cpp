#include <kjit/binary.h>

#include "formats/inspect.h"
#include "targets.h"

// The readers of compiled code.
namespace fuzz {
namespace {

using namespace kjit;

/// Returns what `read` found, after checking it against the input and against the public way in.
auto read_checked(formats::Contents (*read)(std::string_view), std::string_view input) {
  auto contents = accepted<Malformed>([&] { return read(input); });
  if (!contents) return contents;
  const std::string stored = encode(contents->metadata);
  require(encode(decode<BinaryMetadata>(stored)) == stored, "an metadata can be stored");
  require(stored.size() <= 64 * input.size() + 64, "an metadata is in proportion to its code");

  const auto binary =
      accepted<InvalidArgument>([&] { return Binary::from_bytes(std::string(input)); });
  if (binary && binary->format() == contents->metadata.format) {
    require(binary->code() == input, "a binary keeps its bytes");
    require(binary->format() != Format::hsaco || binary->target().backend() == Backend::hip,
            "an hsaco is for AMD");
  }
  return contents;
}

}  // namespace

void cubin(std::string_view input) { read_checked(formats::read_cubin, input); }
void hsaco(std::string_view input) { read_checked(formats::read_hsaco, input); }
void spirv(std::string_view input) { read_checked(formats::read_spirv, input); }

void ptx(std::string_view input) {
  auto contents = read_checked(formats::read_ptx, input);
  if (!contents) return;
  BinaryMetadata& metadata = contents->metadata;
  const std::size_t declared = metadata.variables.size();
  formats::drop_unused_state(metadata, input);
  require(!metadata.has_state || declared > 0, "state is in variables");
}

}  // namespace fuzz
