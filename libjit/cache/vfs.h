// SQLite's access to a database file, with locks that are safe beside other copies of SQLite.
//
// SQLite's own locks are POSIX locks, which belong to the process. Two copies of it in one process
// don't exclude each other, and when either closes the file, the other's locks are gone. This VFS
// locks the same bytes for each connection instead, so it also excludes an ordinary SQLite in
// another process.
#pragma once

namespace kjit::cache {

/// Registers it, though not as the default, and returns its name. It takes the absolute path of a
/// file that exists. If that is a link, the log and its index are kept beside the link.
const char* connection_locking_vfs();

}  // namespace kjit::cache
