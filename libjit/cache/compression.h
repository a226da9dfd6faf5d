// Compresses the blobs that travel: in bundles, and in the remote tier.
#pragma once

#include <string>
#include <string_view>

namespace kjit::cache {

/// One zstd frame.
std::string compress(std::string_view bytes);
/// Empty if the frame is damaged; the caller's checksum then fails.
std::string decompress(std::string_view frame);

}  // namespace kjit::cache
