#include "formats/elf.h"

#include <algorithm>

namespace kjit::formats {
namespace {

/// Sections and names may share bytes, and real files do so a little. Without a bound, a small file
/// could list the same long one until its reader ran out of memory.
class Budget {
 public:
  explicit Budget(std::size_t file_size) : left_(4 * file_size) {}

  std::string_view spend(std::string_view bytes) {
    if (bytes.size() > left_) throw Malformed("the binary lists the same bytes too many times");
    left_ -= bytes.size();
    return bytes;
  }

 private:
  std::size_t left_;
};

}  // namespace

Elf::Elf(std::string_view bytes) : header_(read_at<Elf64_Ehdr>(bytes, 0)), size_(bytes.size()) {
  if (!matches(bytes) || header_.e_ident[EI_CLASS] != ELFCLASS64) {
    throw Malformed("the binary is not 64-bit ELF");
  }
  slice(bytes, header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
  const auto table = slice(bytes, header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr));
  Budget budget(size_);
  for (const Elf64_Shdr& section : records_in<Elf64_Shdr>(table)) {
    // Relocatable cubins give their uninitialized and shared memory types of their own.
    const bool has_bytes = section.sh_type != SHT_NOBITS && section.sh_type != SHT_LOPROC + 7 &&
                           section.sh_type != SHT_LOPROC + 10;
    sections_.push_back(
        {{},
         section,
         budget.spend(has_bytes ? slice(bytes, section.sh_offset, section.sh_size) : "")});
  }
  for (Section& section : sections_) {
    section.name = budget.spend(string_at(header_.e_shstrndx, section.header.sh_name));
  }
}

std::string_view Elf::string_at(std::size_t section, std::uint64_t offset) const {
  if (section >= sections_.size() || offset >= sections_[section].bytes.size()) {
    throw Malformed("a name lies outside the binary's string table");
  }
  const std::string_view rest = sections_[section].bytes.substr(offset);
  return rest.substr(0, rest.find('\0'));
}

const Elf::Section* Elf::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found != sections_.end() ? &*found : nullptr;
}

std::vector<Elf::Symbol> Elf::symbols(unsigned table_type) const {
  std::vector<Symbol> symbols;
  const auto table = std::ranges::find_if(
      sections_, [&](const Section& section) { return section.header.sh_type == table_type; });
  if (table == sections_.end()) return symbols;
  Budget budget(size_);
  for (const Elf64_Sym& symbol : records_in<Elf64_Sym>(table->bytes)) {
    const bool defined = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < sections_.size();
    symbols.push_back({budget.spend(string_at(table->header.sh_link, symbol.st_name)),
                       static_cast<unsigned>(ELF64_ST_TYPE(symbol.st_info)), symbol.st_other,
                       symbol.st_value, symbol.st_size,
                       defined ? &sections_[symbol.st_shndx] : nullptr,
                       ELF64_ST_BIND(symbol.st_info) == STB_LOCAL});
  }
  return symbols;
}

std::optional<std::string_view> Elf::note(std::string_view owner, unsigned type) const {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  for (const Section& section : sections_) {
    if (section.header.sh_type != SHT_NOTE) continue;
    for (std::uint64_t at = 0; at < section.bytes.size();) {
      const auto note = read_at<Elf64_Nhdr>(section.bytes, at);
      const std::string_view name = slice(section.bytes, at + sizeof note, note.n_namesz);
      at += sizeof note + padded(note.n_namesz);
      if (note.n_type == type && name.substr(0, name.find('\0')) == owner) {
        return slice(section.bytes, at, note.n_descsz);
      }
      at += padded(note.n_descsz);
    }
  }
  return std::nullopt;
}

std::vector<std::string_view> Elf::dynamic_strings(std::int64_t tag) const {
  std::vector<std::string_view> strings;
  if (const Section* dynamic = section(".dynamic")) {
    for (const Elf64_Dyn& entry : records_in<Elf64_Dyn>(dynamic->bytes)) {
      if (entry.d_tag == tag) {
        strings.push_back(string_at(dynamic->header.sh_link, entry.d_un.d_val));
      }
    }
  }
  return strings;
}

}  // namespace kjit::formats
