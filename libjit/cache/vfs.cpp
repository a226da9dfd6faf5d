#include "cache/vfs.h"

#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <optional>

#include "cache/wal_index.h"
#include "os/byte_range.h"

namespace kjit::cache {
namespace {

// The lock-byte page of https://sqlite.org/fileformat2.html.
constexpr os::ByteRange pending_byte{0x40000000, 1};
constexpr os::ByteRange reserved_byte{pending_byte.start + 1, 1};
constexpr os::ByteRange shared_range{pending_byte.start + 2, 510};

/// The methods are those of `sqlite3_io_methods`.
struct DatabaseFile : sqlite3_file {
  int close() {
    os::whole_file.lock(file, F_UNLCK);
    std::destroy_at(this);
    return SQLITE_OK;
  }

  int read(void* into, int size, sqlite3_int64 offset) {
    auto* const bytes = static_cast<char*>(into);
    for (ssize_t done = 0; done < size;) {
      const auto left = static_cast<std::size_t>(size - done);
      const ssize_t count = ::pread64(file.get(), bytes + done, left, offset + done);
      if (count < 0 && errno != EINTR) return SQLITE_IOERR_READ;
      if (count == 0) {
        std::memset(bytes + done, 0, left);
        return SQLITE_IOERR_SHORT_READ;
      }
      done += std::max<ssize_t>(count, 0);
    }
    return SQLITE_OK;
  }

  int write(const void* from, int size, sqlite3_int64 offset) {
    for (ssize_t done = 0; done < size;) {
      const ssize_t count = ::pwrite64(file.get(), static_cast<const char*>(from) + done,
                                       static_cast<std::size_t>(size - done), offset + done);
      if (count < 0 && errno != EINTR) return failed_write_status();
      done += std::max<ssize_t>(count, 0);
    }
    return SQLITE_OK;
  }

  int truncate(sqlite3_int64 size) {
    return ::ftruncate(file.get(), size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
  }
  int sync(int) { return ::fdatasync(file.get()) == 0 ? SQLITE_OK : SQLITE_IOERR_FSYNC; }
  int measure(sqlite3_int64* size) {
    struct stat status{};
    if (::fstat(file.get(), &status) != 0) return SQLITE_IOERR_FSTAT;
    *size = status.st_size;
    return SQLITE_OK;
  }

  int lock(int wanted) {
    if (wanted <= level) return SQLITE_OK;
    bool is_locked = false;
    if (wanted == SQLITE_LOCK_SHARED) {
      // A writer that waits for the readers to leave holds the pending byte, to keep new ones out.
      is_locked = pending_byte.lock(file, F_RDLCK) && shared_range.lock(file, F_RDLCK);
      pending_byte.lock(file, F_UNLCK);
    } else if (wanted == SQLITE_LOCK_RESERVED) {
      is_locked = reserved_byte.lock(file, F_WRLCK);
    } else if (pending_byte.lock(file, F_WRLCK)) {
      level = SQLITE_LOCK_PENDING;
      is_locked = shared_range.lock(file, F_WRLCK);
    }
    if (!is_locked) return failed_lock_status();
    level = wanted;
    return SQLITE_OK;
  }

  int unlock(int wanted) {
    if (wanted >= level) return SQLITE_OK;
    level = wanted;
    const bool is_done = shared_range.lock(file, wanted == SQLITE_LOCK_NONE ? F_UNLCK : F_RDLCK) &&
                         os::ByteRange{pending_byte.start, 2}.lock(file, F_UNLCK);
    return is_done ? SQLITE_OK : SQLITE_IOERR_UNLOCK;
  }

  int check_reserved(int* is_reserved) {
    *is_reserved = level > SQLITE_LOCK_SHARED || reserved_byte.lock_of_others(file) != F_UNLCK;
    return SQLITE_OK;
  }

  int map_index(int region, int size, int may_extend, void volatile** address) try {
    if (!index) {
      struct stat status{};
      if (::fstat(file.get(), &status) != 0) return SQLITE_IOERR_FSTAT;
      index.emplace(std::string(path) + "-shm", status);
    }
    return index->map(static_cast<std::size_t>(region), static_cast<std::size_t>(size),
                      may_extend != 0, address);
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  }
  int lock_index(int first, int count, int flags) {
    return index ? index->lock(first, count, flags) : SQLITE_IOERR_SHMLOCK;
  }
  /// The file is never deleted: a newer database's may have its name.
  int unmap_index(int) {
    index.reset();
    return SQLITE_OK;
  }

  os::Descriptor file;
  const char* path;  // SQLite keeps it until the file is closed.
  int level = SQLITE_LOCK_NONE;
  std::optional<WalIndex> index{};
};

template <auto Method, class... Arguments>
int call(sqlite3_file* file, Arguments... arguments) {
  return (static_cast<DatabaseFile*>(file)->*Method)(arguments...);
}

constexpr sqlite3_io_methods methods{
    .iVersion = 2,
    .xClose = call<&DatabaseFile::close>,
    .xRead = call<&DatabaseFile::read>,
    .xWrite = call<&DatabaseFile::write>,
    .xTruncate = call<&DatabaseFile::truncate>,
    .xSync = call<&DatabaseFile::sync>,
    .xFileSize = call<&DatabaseFile::measure>,
    .xLock = call<&DatabaseFile::lock>,
    .xUnlock = call<&DatabaseFile::unlock>,
    .xCheckReservedLock = call<&DatabaseFile::check_reserved>,
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return 4096; },
    .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
    .xShmMap = call<&DatabaseFile::map_index>,
    .xShmLock = call<&DatabaseFile::lock_index>,
    .xShmBarrier = [](sqlite3_file*) { __sync_synchronize(); },
    .xShmUnmap = call<&DatabaseFile::unmap_index>};

/// Logs and temporary files are never locked, so SQLite's own VFS serves them.
int open_file(sqlite3_vfs*, const char* path, sqlite3_file* place, int flags, int* opened_as) {
  if ((flags & SQLITE_OPEN_MAIN_DB) == 0) {
    sqlite3_vfs* const standard = sqlite3_vfs_find("unix");
    return standard->xOpen(standard, path, place, flags, opened_as);
  }
  place->pMethods = nullptr;
  os::Descriptor file(::open(path, O_RDWR | O_CLOEXEC));
  if (!file && (errno == EACCES || errno == EROFS)) {
    file = os::Descriptor(::open(path, O_RDONLY | O_CLOEXEC));
    flags = (flags & ~SQLITE_OPEN_READWRITE) | SQLITE_OPEN_READONLY;
  }
  if (!file) return SQLITE_CANTOPEN;
  if (opened_as != nullptr) *opened_as = flags;
  new (place) DatabaseFile{{&methods}, std::move(file), path};
  return SQLITE_OK;
}

int copy_path(sqlite3_vfs*, const char* path, int room, char* into) {
  if (std::strlen(path) >= static_cast<std::size_t>(room)) return SQLITE_CANTOPEN;
  sqlite3_snprintf(room, into, "%s", path);
  return SQLITE_OK;
}

}  // namespace

const char* connection_locking_vfs() {
  static sqlite3_vfs vfs;
  static const char* const name = [] {
    vfs = *sqlite3_vfs_find("unix");
    vfs.zName = "kjit";
    vfs.szOsFile = std::max<int>(vfs.szOsFile, sizeof(DatabaseFile));
    vfs.xOpen = open_file;
    vfs.xFullPathname = copy_path;
    sqlite3_vfs_register(&vfs, 0);
    return vfs.zName;
  }();
  return name;
}

}  // namespace kjit::cache
