#include "os/folders.h"

#include <ftw.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"

namespace kjit::os {
namespace {

/// Many systems give each user a group of one, and a umask that lets it write.
bool is_own_group(gid_t id) {
  std::array<char, 4096> user_buffer{};
  std::array<char, 4096> group_buffer{};
  passwd account{};
  group members{};
  passwd* user = nullptr;
  group* found = nullptr;
  ::getpwuid_r(::geteuid(), &account, user_buffer.data(), user_buffer.size(), &user);
  ::getgrgid_r(id, &members, group_buffer.data(), group_buffer.size(), &found);
  return user != nullptr && found != nullptr && found->gr_mem[0] == nullptr &&
         std::string_view(user->pw_name) == found->gr_name && id != 0;
}

/// FUSE carries sshfs, GlusterFS, JuiceFS, virtiofs and object stores. But it is also the root of a
/// rootless container, and the way to an NTFS disk.
bool is_local_fuse(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return false;
  const std::string device = concat(major(status.st_dev), ':', minor(status.st_dev));
  const std::string mounts = read_file("/proc/self/mountinfo").value_or("");
  return std::ranges::any_of(split(mounts, '\n'), [&](std::string_view mount) {
    return (contains(mount, " - fuse.fuse-overlayfs ") || contains(mount, " - fuseblk ")) &&
           split(mount, ' ')[2] == device;
  });
}

}  // namespace

void make_dirs(const std::string& path, unsigned mode) {
  if (is_dir(path)) return;
  if (errno == ENOENT && path != parent_dir(path)) make_dirs(parent_dir(path), mode);
  if (::mkdir(path.c_str(), mode) == 0) return;
  const SystemError error("can't create the folder " + in_quotes(path));
  if (!is_dir(path)) throw SystemError(error);
}

void make_dir_like_parent(const std::string& path) {
  struct stat parent{};
  if (is_dir(path)) return;
  make_dirs(path);
  // Without the sticky bit, which would keep users from replacing each other's files.
  if (::stat(parent_dir(path).c_str(), &parent) == 0) ::chmod(path.c_str(), parent.st_mode & 06777);
}

void remove_tree(const std::string& path) {
  const auto remove_one = [](const char* entry, const struct stat*, int, FTW*) {
    std::remove(entry);
    return 0;
  };
  ::nftw(path.c_str(), remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

bool others_can_write(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return false;
  return (status.st_uid != ::geteuid() && status.st_uid != 0) || (status.st_mode & S_IWOTH) != 0 ||
         ((status.st_mode & S_IWGRP) != 0 && !is_own_group(status.st_gid));
}

std::string network_file_system(const std::string& path) {
  struct statfs status{};
  if (::statfs(path.c_str(), &status) != 0) {
    const bool may_be_created = errno == ENOENT && path != parent_dir(path);
    return may_be_created ? network_file_system(parent_dir(path)) : "";
  }
  switch (static_cast<std::uint32_t>(status.f_type)) {
    case 0x6969: return "NFS";
    case 0x0bd00bd0: return "Lustre";
    case 0x47504653: return "GPFS";
    case 0x19830326: return "BeeGFS";
    case 0x00c36400: return "CephFS";
    case 0xaad7aaea: return "PanFS";
    case 0x18031977: return "WekaFS";
    case 0x5346414f:
    case 0x6b414653: return "AFS";
    case 0x01021997: return "9P";
    case 0x517b:
    case 0xfe534d42:
    case 0xff534d42: return "SMB";
    case 0x01161970: return "GFS2";
    case 0x7461636f: return "OCFS2";
    case 0x61636673: return "ACFS";
    case 0xa501fcf5: return "VxFS";
    case 0xbeefdead: return "StorNext";
    case 0x013111a8: return "IBRIX";
    case 0x20030528: return "OrangeFS";
    case 0x73757245: return "Coda";
    case 0x564c: return "NCP";
    case 0x786f4256:
    case 0x7c7c6673:
    case 0xbacbacbc: return "a virtual machine's shared folder";
    case 0x65735546: return is_local_fuse(path) ? "" : "FUSE";
    default: return "";
  }
}

std::string user_dir_in(const std::vector<std::string>& parents) {
  for (const std::string& parent : parents) {
    std::string dir = concat(parent, "/kjit-", user_id());
    ::mkdir(dir.c_str(), 0700);
    struct stat status{};
    if (::lstat(dir.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == ::geteuid() && (status.st_mode & 077) == 0 &&
        ::access(dir.c_str(), W_OK) == 0 && network_file_system(dir).empty()) {
      return dir;
    }
  }
  return "";
}

ScratchDir::ScratchDir(const std::string& fallback) {
  for (const std::string& parent : {variable("TMPDIR"), std::string("/tmp"),
                                    std::string("/var/tmp"), std::string("/dev/shm"), fallback}) {
    if (parent.empty()) continue;
    path_ = absolute(parent) + "/kjit-scratch-XXXXXX";
    if (::mkdtemp(path_.data()) != nullptr) return;
  }
  throw SystemError("no temporary folder can be written; set TMPDIR to one");
}

}  // namespace kjit::os
