#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace doubles {

/// What a driver reads from a binary. Apart from the ELF container, it shares no code with kjit's
/// own readers, so that one checks the other.
struct Image {
  struct Kernel {
    std::map<unsigned, std::pair<unsigned, unsigned>>
        parameters;  ///< Offset and size, by position.
    unsigned shared_bytes = 0;
  };
  std::string architecture;
  bool is_ptx = false;
  int ptx_version = 0;  ///< Of the compiler that wrote it.
  std::map<std::string, Kernel> kernels;
  std::map<std::string, std::string> variables;

  /// Like a driver, it is given no length.
  static std::optional<Image> read(const void* bytes);
};

}  // namespace doubles
