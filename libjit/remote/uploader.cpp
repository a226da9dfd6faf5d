#include "remote/uploader.h"

namespace kjit::remote {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_waiting_bytes = 128 << 20;

std::size_t size_of(const Shelf& parcel) {
  std::size_t bytes = parcel.entries.size() * 1024;
  for (const auto& [digest, blob] : parcel.blobs) bytes += blob->size();
  return bytes;
}

}  // namespace

Uploader::Uploader(Client& client, Catalog& catalog, Health& health, LeaseKeeper& leases,
                   cache::LocalTier& counters, const Log& log, std::chrono::milliseconds patience)
    : client_(client),
      catalog_(catalog),
      health_(health),
      leases_(leases),
      counters_(counters),
      log_(log),
      patience_(patience) {}

Uploader::~Uploader() {
  at_exit_.reset();
  drain();
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  client_.cancel();
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Uploader::add(Shelf parcel) {
  std::unique_lock lock(mutex_);
  parcels_.push_back(std::move(parcel));
  drop_excess();
  wake(std::move(lock));
}

void Uploader::release_afterwards(Lease lease) {
  std::unique_lock lock(mutex_);
  releases_.push_back(std::move(lease));
  wake(std::move(lock));
}

void Uploader::wake(std::unique_lock<std::mutex> lock) {
  try {
    if (!thread_.joinable()) thread_ = os::start_thread([this] { work(); });
  } catch (const std::system_error&) {
    // Out of threads: the work waits for the next call.
  }
  changed_.notify_all();
  lock.unlock();
  std::call_once(hooked_, [&] { at_exit_.emplace([this] { drain(); }); });
}

/// The oldest go first. Needs the mutex.
void Uploader::drop_excess() {
  std::size_t bytes = 0;
  auto oldest_kept = parcels_.rbegin();
  while (oldest_kept != parcels_.rend() && bytes < most_waiting_bytes) {
    bytes += size_of(*oldest_kept++);
  }
  parcels_.erase(parcels_.begin(), oldest_kept.base());
}

void Uploader::work() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (releases_.empty() && parcels_.empty()) {
      changed_.wait(lock);
      continue;
    }
    if (releases_.empty() && !health_.can_write()) {
      changed_.wait_for(lock, 100ms);
      continue;
    }
    const std::deque<Shelf> parcels = std::exchange(parcels_, {});
    const std::vector<Lease> releases = std::exchange(releases_, {});
    is_busy_ = true;
    lock.unlock();
    const bool is_done = upload(parcels);
    leases_.release(releases);
    lock.lock();
    if (!is_done) parcels_.insert(parcels_.begin(), parcels.begin(), parcels.end());
    drop_excess();
    is_busy_ = false;
    changed_.notify_all();
  }
}

bool Uploader::upload(const std::deque<Shelf>& parcels) {
  return health_.write([&] {
    Shelf all;
    for (const auto& [entries, blobs] : parcels) {
      all.entries.insert(all.entries.end(), entries.begin(), entries.end());
      all.blobs.insert(blobs.begin(), blobs.end());
    }
    const std::size_t added = catalog_.add(all.entries, all.blobs);
    counters_.count(&Stats::remote_uploads, added);
    if (added < all.entries.size() && !std::exchange(has_warned_of_size_, true)) {
      log_.warn(
          "an entry was not uploaded: the store refuses it while it takes others, or it is too "
          "large for the remote cache (past 64 MiB, or the server's limit)");
    }
  });
}

/// A store that is out of use has had its warning, and is not waited for.
void Uploader::drain() {
  std::unique_lock lock(mutex_);
  const auto is_done = [&] {
    return !thread_.joinable() || !health_.can_write() ||
           (!is_busy_ && parcels_.empty() && releases_.empty());
  };
  if (!std::exchange(has_drained_, true) && !changed_.wait_for(lock, patience_, is_done)) {
    log_.warn("ending with uploads to the remote cache unfinished; `kcache push` sends the rest");
  }
}

}  // namespace kjit::remote
