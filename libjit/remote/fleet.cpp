#include "remote/interface/fleet.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/hash.h"
#include "crypto/pem.h"
#include "crypto/primitives.h"
#include "os/files.h"
#include "remote/client.h"
#include "remote/endpoint.h"
#include "remote/names.h"

namespace kjit::remote {
namespace {

void write_new_file(const std::string& name, std::string_view text, unsigned mode) {
  const std::string path = os::absolute(name);
  const os::Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file && errno == EEXIST) {
    throw Error(
        concat(in_quotes(name), " exists, and a key is never replaced; choose another name"));
  }
  if (!file) throw os::SystemError("can't write " + in_quotes(name));
  if (file.write(text) && ::fsync(file.get()) == 0) return;
  const int cause = errno;
  os::remove_file(path);
  errno = cause;
  throw os::SystemError("can't write " + in_quotes(name));
}

}  // namespace

std::string write_key_pair(const std::string& private_path, const std::string& public_path) {
  using crypto::KeyKind;
  const std::string private_key = crypto::ed25519_generate();
  const std::string public_key = crypto::ed25519_public_key(private_key);
  write_new_file(private_path, to_pem(private_key, KeyKind::private_key), 0600);
  try {
    write_new_file(public_path, to_pem(public_key, KeyKind::public_key), 0644);
  } catch (const Error&) {
    os::remove_file(os::absolute(private_path));
    throw;
  }
  return one_line(public_key, KeyKind::public_key);
}

bool is_read_only(const Config& config) {
  return config.remote.read_only ||
         (!config.trusted_keys.empty() && config.signing_key.empty() && config.remote.key.empty());
}

bool has_working_leases(const Config& config) try {
  std::optional<Endpoint> endpoint = endpoint_of(config);
  if (!endpoint || !endpoint->has_leases || is_read_only(config) || config.recompile) return false;
  Client client(std::move(endpoint->connect), config.remote.timeout);
  const Digest trial = random_digest();
  const std::array lease{Lease{object_name(Kind::trial, trial), trial.str()}};
  const bool is_granted = client.take(lease, config.remote.timeout)[0] == trial.str();
  client.renew(lease, {});
  return is_granted;
} catch (const Error&) {
  return false;
}

}  // namespace kjit::remote
