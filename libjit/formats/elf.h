// Reads ELF files, and checks every offset, since the bytes may be damaged.
#pragma once

#include <elf.h>

#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "core/codec.h"

namespace kjit::formats {

/// `size` bytes at `offset`. Throws Malformed if they are not all there.
inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Malformed("the binary is cut short");
  }
  return bytes.substr(offset, size);
}

template <class T>
T read_at(std::string_view bytes, std::uint64_t offset) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof(T)).data(), sizeof(T));
  return value;
}

/// The whole records of a table.
template <class T>
std::vector<T> records_in(std::string_view bytes) {
  std::vector<T> records(bytes.size() / sizeof(T));
  for (std::size_t i = 0; i < records.size(); ++i) records[i] = read_at<T>(bytes, i * sizeof(T));
  return records;
}

/// A view of a 64-bit ELF file. Every call checks its bounds, and throws Malformed.
class Elf {
 public:
  struct Section {
    std::string_view name;
    Elf64_Shdr header;
    std::string_view bytes;
  };
  struct Symbol {
    std::string_view name;
    unsigned type;
    unsigned other;
    std::uint64_t value;
    std::uint64_t size;
    const Section* section;  ///< Null if undefined.
    bool is_local;
  };

  static bool matches(std::string_view bytes) { return bytes.starts_with(ELFMAG); }
  explicit Elf(std::string_view bytes);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Section* section(std::string_view name) const;
  /// Of the first table of this type: SHT_SYMTAB or SHT_DYNSYM.
  std::vector<Symbol> symbols(unsigned table_type) const;
  /// The contents of the first note with this owner and type.
  std::optional<std::string_view> note(std::string_view owner, unsigned type) const;
  /// The dynamic section's strings with this tag, such as DT_NEEDED.
  std::vector<std::string_view> dynamic_strings(std::int64_t tag) const;

 private:
  std::string_view string_at(std::size_t section, std::uint64_t offset) const;

  Elf64_Ehdr header_;
  std::size_t size_;
  std::vector<Section> sections_;
};

}  // namespace kjit::formats
