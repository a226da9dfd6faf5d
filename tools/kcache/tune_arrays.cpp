#include "tune_arrays.h"

#include <kjit/error.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

namespace kcache {
namespace {

using Fill = TuneTable::Array::Fill;

/// Zero for an integer.
int exponent_bits(kjit::DType dtype) {
  switch (dtype) {
    case kjit::float8_e4m3: return 4;
    case kjit::float8_e5m2:
    case kjit::float16: return 5;
    case kjit::bfloat16:
    case kjit::float32:
    case kjit::complex64: return 8;
    case kjit::float64:
    case kjit::complex128: return 11;
    default: return 0;
  }
}

/// Keeps the sign, the fraction and the exponent's lowest bit. The rest of the exponent is that
/// of 1, which is all ones below its highest bit.
std::uint64_t float_near_one(std::uint64_t random, int bits, int exponent) {
  const int shift = bits - exponent;
  const std::uint64_t upper = (std::uint64_t{1} << (exponent - 1)) - 1;
  return (random & ~(upper << shift)) | (upper >> 1 << shift);
}

}  // namespace

void fill(const kjit::Buffer& buffer, Fill how, unsigned seed) {
  const kjit::DType dtype = buffer.dtype();
  const int exponent = exponent_bits(dtype);
  if (how == Fill::zeros) return buffer.clear();
  if (how == Fill::indices && (exponent != 0 || dtype == kjit::bool_)) {
    throw kjit::InvalidArgument("indices need an integer dtype");
  }

  const bool is_complex = dtype == kjit::complex64 || dtype == kjit::complex128;
  const std::size_t size = size_of(dtype) / (is_complex ? 2 : 1);
  std::string bytes(buffer.bytes(), '\0');
  std::mt19937_64 random(seed);
  for (std::size_t i = 0; i < bytes.size() / size; ++i) {
    const std::uint64_t bits = how == Fill::indices ? i
                               : exponent == 0
                                   ? random() % (dtype == kjit::bool_ ? 2 : 100)
                                   : float_near_one(random(), static_cast<int>(8 * size), exponent);
    std::memcpy(&bytes[i * size], &bits, size);
  }
  buffer.write(bytes.data(), bytes.size());
}

std::string fill(const kjit::Buffer& buffer, const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw kjit::InvalidArgument("can't read '" + path + "': " + error.message());
  if (size != buffer.bytes()) {
    throw kjit::InvalidArgument("'" + path + "' has " + std::to_string(size) + " bytes, and " +
                                std::to_string(buffer.size()) + " of " +
                                std::string(name_of(buffer.dtype())) + " take " +
                                std::to_string(buffer.bytes()));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary)
           .read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw kjit::InvalidArgument("can't read '" + path + "'");
  }
  buffer.write(bytes.data(), bytes.size());

  std::uint64_t sum = 0xcbf29ce484222325;  // FNV-1a.
  for (const char byte : bytes) sum = (sum ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return std::to_string(sum) + '\n';
}

}  // namespace kcache
