#include "cache/wal_index.h"

#include <sqlite3.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "os/byte_range.h"
#include "os/files.h"

namespace kjit::cache {
namespace {

constexpr off_t first_lock = 120;
/// Every connection holds this shared. One that finds it free knows that the index is stale.
constexpr os::ByteRange in_use{first_lock + SQLITE_SHM_NLOCK, 1};

}  // namespace

int failed_lock_status() {
  return errno == EAGAIN || errno == EACCES || errno == EINTR ? SQLITE_BUSY : SQLITE_IOERR_LOCK;
}

int failed_write_status() {
  return errno == ENOSPC || errno == EDQUOT ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

WalIndex::WalIndex(const std::string& path, const struct stat& database)
    : file_(::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) {
  if (!file_ && (errno == EACCES || errno == EROFS)) {
    file_ = os::Descriptor(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
    is_read_only_ = true;
  } else if (file_ && os::stamp_of(file_).size == 0) {
    // Only root can give it away, and only root needs to.
    [[maybe_unused]] const int ignored = ::fchown(file_.get(), database.st_uid, database.st_gid);
    ::fchmod(file_.get(), database.st_mode & 0777);
  }
}

WalIndex::~WalIndex() {
  for (const std::span<char> mapping : mappings_) ::munmap(mapping.data(), mapping.size());
  // Closing would not do: a process being spawned holds a copy of the descriptor for a moment.
  if (file_) os::whole_file.lock(file_, F_UNLCK);
}

/// Unlike a truncation, this allocates the space, so that no access to the mapping raises SIGBUS.
int WalIndex::write_zeros(std::size_t start, std::size_t end) const {
  const bool is_written = ::lseek(file_.get(), static_cast<off_t>(start), SEEK_SET) >= 0 &&
                          file_.write(std::string(end - start, '\0'));
  return is_written ? SQLITE_OK : failed_write_status();
}

int WalIndex::attach(std::size_t region_bytes) {
  if (!file_) return SQLITE_CANTOPEN;
  const short others = in_use.lock_of_others(file_);
  // Whoever is clearing it may yet die, so waiting for a shared lock would not be enough.
  if (others == F_WRLCK) return SQLITE_BUSY;
  if (others == F_UNLCK) {
    if (is_read_only_) return SQLITE_READONLY_CANTINIT;
    if (!in_use.lock(file_, F_WRLCK)) return failed_lock_status();
    // The first region keeps its space, so that a database on a full disk can still be read.
    int status = write_zeros(0, region_bytes);
    if (status == SQLITE_OK && ::ftruncate(file_.get(), static_cast<off_t>(region_bytes)) != 0) {
      status = SQLITE_IOERR_SHMSIZE;
    }
    if (status != SQLITE_OK) {
      in_use.lock(file_, F_UNLCK);
      return status;
    }
  }
  is_attached_ = in_use.lock(file_, F_RDLCK);
  return is_attached_ ? SQLITE_OK : failed_lock_status();
}

int WalIndex::map(std::size_t region, std::size_t region_bytes, bool may_extend,
                  void volatile** address) {
  *address = nullptr;
  if (const int status = is_attached_ ? SQLITE_OK : attach(region_bytes); status != SQLITE_OK) {
    return status;
  }
  const int success = is_read_only_ ? SQLITE_READONLY : SQLITE_OK;
  while (mappings_.size() <= region) {
    const std::size_t start = mappings_.size() * region_bytes;
    const std::size_t end = start + region_bytes;
    if (const std::size_t size = os::stamp_of(file_).size; size < end) {
      if (!may_extend) return success;
      if (const int status = write_zeros(size, end); status != SQLITE_OK) return status;
    }
    // A page may be larger than a region.
    const std::size_t offset = start - start % static_cast<std::size_t>(::getpagesize());
    void* const mapped = ::mmap(nullptr, end - offset, PROT_READ | (is_read_only_ ? 0 : PROT_WRITE),
                                MAP_SHARED, file_.get(), static_cast<off_t>(offset));
    if (mapped == MAP_FAILED) return SQLITE_IOERR_SHMMAP;
    mappings_.emplace_back(static_cast<char*>(mapped), end - offset);
  }
  *address = mappings_[region].last(region_bytes).data();
  return success;
}

int WalIndex::lock(int first, int count, int flags) const {
  short type = F_WRLCK;
  if ((flags & SQLITE_SHM_SHARED) != 0) type = F_RDLCK;
  if ((flags & SQLITE_SHM_UNLOCK) != 0) type = F_UNLCK;
  const os::ByteRange slots{first_lock + first, count};
  return slots.lock(file_, type) ? SQLITE_OK : failed_lock_status();
}

}  // namespace kjit::cache
