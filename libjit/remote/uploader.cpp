#include "remote/uploader.h"

namespace kjit::remote {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_queued_bytes = 128 << 20;

std::size_t size_of(const EntrySet& batch) {
  std::size_t bytes = batch.entries.size() * 1024;
  for (const auto& [digest, blob] : batch.blobs) bytes += blob->size();
  return bytes;
}

}  // namespace

Uploader::Uploader(Client& client, Catalog& catalog, CircuitBreaker& breaker, LeaseKeeper& leases,
                   os::Executor& executor, cache::Statistics& statistics, const Log& log,
                   std::chrono::milliseconds patience)
    : client_(client),
      catalog_(catalog),
      breaker_(breaker),
      leases_(leases),
      executor_(executor),
      statistics_(statistics),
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
  task_ = {};
}

void Uploader::add(EntrySet batch) {
  std::unique_lock lock(mutex_);
  uploads_.push_back(std::move(batch));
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
    if (!is_running_) task_ = executor_.run([this] { work(); });
    is_running_ = true;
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
  auto oldest_kept = uploads_.rbegin();
  while (oldest_kept != uploads_.rend() && bytes < most_queued_bytes) {
    bytes += size_of(*oldest_kept++);
  }
  uploads_.erase(uploads_.begin(), oldest_kept.base());
}

void Uploader::work() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_ && !(releases_.empty() && uploads_.empty())) {
    if (releases_.empty() && !breaker_.can_write()) {
      changed_.wait_for(lock, 100ms);
      continue;
    }
    const std::deque<EntrySet> uploads = std::exchange(uploads_, {});
    const std::vector<Lease> releases = std::exchange(releases_, {});
    lock.unlock();
    const bool is_done = upload(uploads);
    leases_.release(releases);
    lock.lock();
    if (!is_done) uploads_.insert(uploads_.begin(), uploads.begin(), uploads.end());
    drop_excess();
    changed_.notify_all();
  }
  is_running_ = false;
  changed_.notify_all();
}

bool Uploader::upload(const std::deque<EntrySet>& uploads) {
  return breaker_.write([&] {
    EntrySet all;
    for (const auto& [entries, blobs] : uploads) {
      all.entries.insert(all.entries.end(), entries.begin(), entries.end());
      all.blobs.insert(blobs.begin(), blobs.end());
    }
    const std::size_t added = catalog_.add(all.entries, all.blobs);
    statistics_.count(&Stats::remote_uploads, added);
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
  const auto is_done = [&] { return !is_running_ || !breaker_.can_write(); };
  if (!std::exchange(has_drained_, true) && !changed_.wait_for(lock, patience_, is_done)) {
    log_.warn("ending with uploads to the remote cache unfinished; `kcache push` sends the rest");
  }
}

}  // namespace kjit::remote
