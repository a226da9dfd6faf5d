#include "support/faults.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>

namespace test {

std::atomic<bool> disk_is_full{false};
std::string nfs_mount;
long mount_type = 0x6969;

// Visible, for an SQLite that is a shared library.
[[gnu::visibility("default")]] ssize_t faulty_pwrite(int file, const void* bytes, size_t size,
                                                     off_t offset) __asm__("pwrite64");
ssize_t faulty_pwrite(int file, const void* bytes, size_t size, off_t offset) {
  if (!disk_is_full) return ::syscall(SYS_pwrite64, file, bytes, size, offset);
  errno = ENOSPC;
  return -1;
}

static std::atomic<std::size_t> hung_dir_hash{0};

void hang_at(const std::string& dir) {
  hung_dir_hash = dir.empty() ? 0 : std::hash<std::string_view>{}(dir);
}

int faulty_stat(const char* path, struct stat* status) __asm__("stat");
int faulty_stat(const char* path, struct stat* status) {
  while (hung_dir_hash == std::hash<std::string_view>{}(path)) ::usleep(10'000);
  return ::fstatat(AT_FDCWD, path, status, 0);
}

int faulty_statfs(const char* path, struct statfs* status) __asm__("statfs");
int faulty_statfs(const char* path, struct statfs* status) {
  const auto result = static_cast<int>(::syscall(SYS_statfs, path, status));
  if (!nfs_mount.empty() && std::string_view(path).starts_with(nfs_mount))
    status->f_type = mount_type;
  return result;
}

}  // namespace test
