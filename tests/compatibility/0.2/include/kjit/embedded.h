#pragma once

// Kernel files that are compiled into a program, by CMake's `kjit_embed_kernels`. C and C++.

#include <stddef.h>

/// A list of these ends with one whose path is null.
typedef struct kjit_file {
  const char* path;  ///< Relative, as in `reduce/sum.cu`.
  const char* bytes;
  size_t size;
} kjit_file;

#ifdef __cplusplus

#include <kjit/template.h>

namespace kjit {

/// Like `Template::from_file`, with `files` in place of the file system: `path`, its includes and
/// `options.include_dirs` are among them. It finds the cache entries and bundles that were built
/// from the real files. It copies all the files, so keep the result.
KJIT_API Template embedded_template(const kjit_file* files, std::string_view path,
                                    std::string_view entry = {}, TemplateOptions options = {});

}  // namespace kjit

#endif
