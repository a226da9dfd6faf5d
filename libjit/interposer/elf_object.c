#include "elf_object.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers. */

/* On most processors the loader has already added the library's address. */
static void* address_in(const struct link_map* map, ElfW(Addr) address) {
  return (void*)(address < map->l_addr ? map->l_addr + address : address);
}

struct elf_object elf_open(const struct link_map* map) {
  struct elf_object object = {.map = map};
  for (const ElfW(Dyn)* item = map->l_ld; item != NULL && item->d_tag != DT_NULL; ++item) {
    switch (item->d_tag) {
      case DT_SYMTAB: object.symbols = address_in(map, item->d_un.d_ptr); break;
      case DT_STRTAB: object.strings = address_in(map, item->d_un.d_ptr); break;
      case DT_GNU_HASH: object.gnu_hash = address_in(map, item->d_un.d_ptr); break;
      case DT_HASH: object.hash = address_in(map, item->d_un.d_ptr); break;
      case DT_RELA: object.relocations = address_in(map, item->d_un.d_ptr); break;
      case DT_RELASZ: object.relocation_count = item->d_un.d_val / sizeof(ElfW(Rela)); break;
      case DT_RELACOUNT: object.relative_count = item->d_un.d_val; break;
      default: break;
    }
  }
  return object;
}

/* A GNU hash table has a bucket count, its first symbol's index, and a Bloom filter's size and
 * shift. Then come the filter, the buckets, and a word for each symbol, odd at a chain's end. */
static const Elf32_Word* buckets_of(const Elf32_Word* table) {
  return table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
}

static bool ends_chain(const Elf32_Word* table, size_t index) {
  return (buckets_of(table)[table[0] + index - table[1]] & 1) != 0;
}

size_t elf_symbol_count(const struct elf_object* object) {
  const Elf32_Word* const table = object->gnu_hash;
  if (table == NULL) return object->hash != NULL ? object->hash[1] : 0;
  size_t last = 0;
  for (size_t i = 0; i < table[0]; ++i) {
    if (buckets_of(table)[i] > last) last = buckets_of(table)[i];
  }
  if (last == 0) return 0;
  while (!ends_chain(table, last)) ++last;
  return last + 1;
}

bool elf_is_defined_function(const ElfW(Sym) * symbol) {
  return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
}

static bool is_function_named(const struct elf_object* object, size_t index, const char* name) {
  const ElfW(Sym)* const symbol = &object->symbols[index];
  return elf_is_defined_function(symbol) && strcmp(object->strings + symbol->st_name, name) == 0;
}

bool elf_defines(const struct elf_object* object, const char* name) {
  const Elf32_Word* const table = object->gnu_hash;
  if (table == NULL || table[0] == 0) {
    for (size_t i = 0, count = elf_symbol_count(object); i < count; ++i) {
      if (is_function_named(object, i, name)) return true;
    }
    return false;
  }
  Elf32_Word hash = 5381;
  for (const char* letter = name; *letter != '\0'; ++letter) hash = hash * 33 + (uint8_t)*letter;
  for (size_t i = buckets_of(table)[hash % table[0]]; i != 0; ++i) {
    if (is_function_named(object, i, name)) return true;
    if (ends_chain(table, i)) break;
  }
  return false;
}

/* Finds the segment of this type, which must hold `address` unless that is null. It reads the file,
 * since a library's program headers need not be mapped. */
static bool find_segment(const struct link_map* map, Elf32_Word type, const void* address,
                         ElfW(Phdr) * segment) {
  const int file = open(map->l_name, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  ElfW(Ehdr) header;
  const size_t count = read(file, &header, sizeof header) == sizeof header ? header.e_phnum : 0;
  bool is_found = false;
  for (size_t i = 0; i < count && !is_found; ++i) {
    const off_t place = (off_t)(header.e_phoff + i * sizeof *segment);
    if (pread(file, segment, sizeof *segment, place) != sizeof *segment) break;
    const ElfW(Addr) offset = (ElfW(Addr))address - map->l_addr - segment->p_vaddr;
    is_found = segment->p_type == type && (address == NULL || offset < segment->p_memsz);
  }
  close(file);
  return is_found;
}

size_t elf_tls_bytes(const struct elf_object* object) {
  ElfW(Phdr) segment;
  return find_segment(object->map, PT_TLS, NULL, &segment) ? segment.p_memsz + segment.p_align : 0;
}

/* By its relocations, since the linker for aarch64 sets no flag for it. */
bool elf_has_static_tls(const struct elf_object* object) {
#ifdef __aarch64__
  enum { static_tls = R_AARCH64_TLS_TPREL };
#else
  enum { static_tls = R_X86_64_TPOFF64 };
#endif
  for (size_t i = object->relative_count; i < object->relocation_count; ++i) {
    if (ELF64_R_TYPE(object->relocations[i].r_info) == static_tls) return true;
  }
  return false;
}

bool elf_protect_symbols(const struct elf_object* object, bool writable) {
  ElfW(Phdr) segment;
  if (!find_segment(object->map, PT_LOAD, object->symbols, &segment)) return false;
  int protection = PROT_READ;
  if (writable || (segment.p_flags & PF_W) != 0) protection |= PROT_WRITE;
  if (!writable && (segment.p_flags & PF_X) != 0) protection |= PROT_EXEC;
  const uintptr_t start = (uintptr_t)object->symbols & -(uintptr_t)getpagesize();
  const uintptr_t end = (uintptr_t)(object->symbols + elf_symbol_count(object));
  return mprotect((void*)start, end - start, protection) == 0;
}

/* NOLINTEND(performance-no-int-to-ptr) */
