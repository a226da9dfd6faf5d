/* Looks into a library that the loader has mapped, and has not yet relocated. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

struct elf_object {
  const struct link_map* map;
  ElfW(Sym) * symbols;
  const char* strings;
  const Elf32_Word* gnu_hash;
  const Elf32_Word* hash;
  const ElfW(Rela) * relocations;
  size_t relocation_count;
  size_t relative_count; /* These come first. */
};

struct elf_object elf_open(const struct link_map* map);

size_t elf_symbol_count(const struct elf_object* object);
bool elf_is_defined_function(const ElfW(Sym) * symbol);
bool elf_defines(const struct elf_object* object, const char* name);

/* The size of its thread-local variables. */
size_t elf_tls_bytes(const struct elf_object* object);
/* Whether they must be in the block that each thread starts with. */
bool elf_has_static_tls(const struct elf_object* object);

/* Makes its symbol table writable, or else as it was. */
bool elf_protect_symbols(const struct elf_object* object, bool writable);
