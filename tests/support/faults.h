#pragma once

#include <atomic>
#include <string>

// Faults that a test can't arrange without privileges. The test program defines the C library's
// functions that report them.
namespace test {

extern std::atomic<bool> disk_is_full;
/// Paths that start with this are said to be on NFS. Set it before any thread starts.
extern std::string nfs_mount;
/// Another type of file system for those paths.
extern long mount_type;
/// From now on, `stat` of this folder blocks, as on a server that has gone. Empty ends that.
void hang_at(const std::string& dir);

}  // namespace test
