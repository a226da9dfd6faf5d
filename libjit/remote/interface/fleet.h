// What `kcache` needs in order to set up a fleet. It is not part of the public API.
#pragma once

#include <kjit/config.h>

#include <string>

namespace kjit::remote {

/// Makes a key pair in two new files, and returns the public key on one line. Only its owner can
/// read the private one. Throws Error, and then has changed nothing.
std::string write_key_pair(const std::string& private_path, const std::string& public_path);

/// Whether these settings allow no uploads: they say so, or they have only public keys.
bool is_read_only(const Config& config);

/// Whether the store would let this node wait for others' compiles, as a trial shows just now.
bool has_working_leases(const Config& config);

}  // namespace kjit::remote
