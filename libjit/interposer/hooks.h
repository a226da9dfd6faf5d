/* Turns a compiler library's functions into calls of libkjit-run.so. */
#pragma once

#include "elf_object.h"

/* Does nothing unless the library is a compiler's. The loader's lock is held for these two. */
void hook_library(const struct elf_object* object);
void forget_library(const struct link_map* map);

/* A function of libkjit-run.so. Null, after one warning, if that can't be loaded. */
void* kjit_function_named(const char* name);
