// A bundle's signature, which follows the database's last page, where SQLite never looks.
#pragma once

#include <string>

#include "core/blobs.h"
#include "crypto/keyring.h"

namespace kjit::cache {

/// Adds a signature to a finished bundle. Throws Error.
void sign_bundle(const std::string& path, const crypto::Keyring& keys);

/// The database of a bundle that a trusted key has signed. It is a copy in memory, since the file
/// could change after it was checked. Throws CacheError, saying what is wrong.
Bytes read_signed_bundle(const std::string& path, const crypto::Keyring& keys);

}  // namespace kjit::cache
