// What a connection with TLS needs from the settings.
#pragma once

#include <string>

namespace kjit::remote {

/// Each is a full path, or empty.
struct TlsFiles {
  std::string authorities{};  ///< Instead of the system's.
  std::string certificate{};
  std::string key{};  ///< The certificate's, unless that is in the same file.
};

}  // namespace kjit::remote
