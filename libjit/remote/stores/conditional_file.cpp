#include "remote/stores/conditional_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/finally.h"
#include "base/hash.h"
#include "base/text.h"
#include "os/files.h"

namespace kjit::remote {
namespace {

constexpr std::size_t most_file_bytes = 4096;

/// A new file gets the server's time. Nothing for a node that can't make one.
std::optional<std::int64_t> servers_time_beside(const std::string& path) try {
  const std::string probe = os::create_unique_file(path);
  const auto stamp = os::stamp_of(probe.c_str());
  os::remove_file(probe);
  return stamp ? std::optional(stamp->modified_ns) : std::nullopt;
} catch (const os::SystemError&) {
  return std::nullopt;
}

std::chrono::milliseconds age_of(const std::string& path, std::int64_t modified_ns) {
  using namespace std::chrono;
  const nanoseconds modified(modified_ns);
  // Some file systems keep whole seconds.
  const nanoseconds doubt = modified % 1s == 0s ? 1s : 0s;
  nanoseconds age = system_clock::now().time_since_epoch() - modified;
  // If this machine's clock wrongly calls a file new, it does so only for a moment.
  if (age < 0s || age > 500ms) {
    if (const auto now = servers_time_beside(path)) age = nanoseconds(*now) - modified;
  }
  return age < -1min ? milliseconds::max()
                     : duration_cast<milliseconds>(std::max(age - doubt, 0ns));
}

/// NFS may report a failure for a link that it made, when the request was repeated.
bool link_file(const std::string& from, const std::string& to) {
  struct stat status{};
  return ::link(from.c_str(), to.c_str()) == 0 ||
         (::stat(from.c_str(), &status) == 0 && status.st_nlink == 2);
}

}  // namespace

std::optional<FileVersion> read_version(const std::string& path) {
  // Unlike `stat`, opening a file makes an NFS client ask the server.
  const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) {
    if (errno == ENOENT || errno == ESTALE) return std::nullopt;
    throw os::SystemError("can't read " + in_quotes(path));
  }
  try {
    return FileVersion{file.read(most_file_bytes), age_of(path, os::stamp_of(file).modified_ns)};
  } catch (const os::SystemError&) {
    return std::nullopt;  // It is no file, or another machine has just replaced it.
  }
}

bool write_file_if(const std::string& path, std::string_view bytes,
                   const std::optional<std::string>& expected) {
  const std::string draft = os::create_unique_file(path);
  const auto remove_draft = finally([&] { os::remove_file(draft); });
  os::overwrite_file(draft, bytes);
  ::chmod(draft.c_str(), 0644);
  if (!expected) return link_file(draft, path);

  // Of all who would replace this version, one gets the name that is made from it.
  const std::string claim = concat(path, ".partial-", hash(*expected).str());
  if (!link_file(draft, claim)) {
    // A claim lasts a moment, unless its maker died. Removing it lets the next try succeed.
    const auto other = read_version(claim);
    if (other && other->age > std::chrono::minutes(1)) os::remove_file(claim);
    return false;
  }
  const bool is_written = os::read_file(path, most_file_bytes) == expected &&
                          std::rename(claim.c_str(), path.c_str()) == 0;
  if (!is_written) os::remove_file(claim);
  return is_written;
}

}  // namespace kjit::remote
