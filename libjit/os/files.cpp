#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/text.h"
#include "os/home.h"

namespace kjit::os {
namespace {

Stamp to_stamp(const struct stat& status) {
  const auto ns = [](timespec time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  return {status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size),
          ns(status.st_mtim), ns(status.st_ctim)};
}

/// `finish` gives the new file its name. A failure leaves nothing behind.
void write_beside(const std::string& path, std::string_view bytes, const auto& finish) {
  const std::string partial = create_unique_file(path);
  try {
    const Descriptor file(::open(partial.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file.write(bytes)) throw SystemError("can't write " + in_quotes(path));
    finish(partial, path);
  } catch (const SystemError&) {
    remove_file(partial);
    throw;
  }
}

}  // namespace

std::string absolute(const std::string& given) {
  std::string path = expand_home(given);
  if (path.starts_with('/')) return path;
  std::array<char, PATH_MAX> current{};
  if (::getcwd(current.data(), current.size()) == nullptr) {
    throw InvalidArgument(SystemError("can't resolve " + in_quotes(path)).what());
  }
  return path.empty() || path == "." ? current.data() : concat(current.data(), '/', path);
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return ::realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : "";
}

std::string file_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string parent_dir(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == path.npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

bool Stamp::is_very_new() const {
  using namespace std::chrono;
  constexpr seconds coarsest_file_time(2);
  return nanoseconds(changed_ns) + coarsest_file_time > system_clock::now().time_since_epoch();
}

std::optional<Stamp> stamp_of(const char* path, const Descriptor& dir) {
  struct stat status;
  if (::fstatat(dir ? dir.get() : AT_FDCWD, path, &status, 0) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return to_stamp(status);
}

Stamp stamp_of(const Descriptor& file) {
  struct stat status{};
  ::fstat(file.get(), &status);
  return to_stamp(status);
}

bool is_dir(const std::string& path) { return static_cast<bool>(open_dir(path)); }

bool is_system_path(std::string_view path) {
  const auto is_in = [&](std::string_view dir) {
    return path.starts_with(dir) && (path.size() == dir.size() || path[dir.size()] == '/');
  };
  return is_in("/proc") || is_in("/sys") || (is_in("/dev") && !is_in("/dev/shm"));
}

bool exists(const std::string& path, const Descriptor& dir) {
  return ::faccessat(dir ? dir.get() : AT_FDCWD, path.c_str(), F_OK, 0) == 0;
}

Descriptor open_dir(const std::string& path) {
  return Descriptor(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  // Not blocking keeps a FIFO with a header's name from hanging the caller.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) return std::nullopt;
  errno = EISDIR;
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  try {
    return file.read(limit);
  } catch (const SystemError&) {
    return std::nullopt;
  }
}

std::string read_user_file(const std::string& path, std::size_t limit) {
  try {
    const Descriptor file(::open(expand_home(path).c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) throw SystemError("open");
    if (stamp_of(file).size <= limit) {
      std::string bytes = file.read(limit + 1);
      if (bytes.size() <= limit) return bytes;
    }
  } catch (const SystemError& error) {
    throw InvalidArgument(concat(in_quotes(path), ": can't ", error.what()));
  }
  throw InvalidArgument(concat(in_quotes(path), " is past the limit of ", limit >> 20, " MiB"));
}

void replace_file(const std::string& path, std::string_view bytes) {
  write_beside(path, bytes, rename_file);
}

void overwrite_file(const std::string& path, std::string_view bytes) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !file.write(bytes)) throw SystemError("can't write " + in_quotes(path));
}

void create_file(const std::string& path, unsigned mode) {
  ::mknod(path.c_str(), S_IFREG | mode, 0);
}

std::string create_unique_file(const std::string& prefix) {
  std::string path = prefix + ".partial-XXXXXX";
  if (!Descriptor(::mkostemp(path.data(), O_CLOEXEC))) {
    throw SystemError("can't write " + in_quotes(prefix));
  }
  return path;
}

void rename_file(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw SystemError("can't write " + in_quotes(to));
}

void publish_file(const std::string& from, const std::string& to) {
  const Descriptor file(::open(from.c_str(), O_RDONLY | O_CLOEXEC));
  if (::fsync(file.get()) != 0 || ::fchmod(file.get(), 0644) != 0) {
    throw SystemError("can't write " + in_quotes(to));
  }
  rename_file(from, to);
}

void publish_bytes(const std::string& path, std::string_view bytes) {
  write_beside(path, bytes, publish_file);
}

bool remove_file(const std::string& path) { return ::unlink(path.c_str()) == 0; }

std::vector<std::string> entries_starting(const std::string& dir, std::string_view prefix) {
  std::vector<std::string> paths;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(dir.c_str()), ::closedir);
  if (!listing) return paths;
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name.starts_with(prefix) && name != "." && name != "..") {
      paths.push_back(concat(dir, '/', name));
    }
  }
  std::ranges::sort(paths);
  return paths;
}

void write_stderr(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace kjit::os
