#include "cache/compression.h"

#include <kjit/error.h>
#include <zstd.h>

#include "base/limits.h"

namespace kjit::cache {

std::string compress(std::string_view bytes) {
  constexpr int level = 9;
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), level);
  if (ZSTD_isError(size) != 0) throw CacheError(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string decompress(std::string_view frame) {
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > limits::binary_bytes) return "";
  std::string bytes(size, '\0');
  return ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()) == size ? bytes : "";
}

}  // namespace kjit::cache
