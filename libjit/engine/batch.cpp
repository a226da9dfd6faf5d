#include <algorithm>
#include <map>

#include "engine/batch_data.h"
#include "frontends/jobs.h"

namespace kjit {
namespace {

/// Past this, a compile gains little more, and every hit reads a larger shared binary.
constexpr std::size_t largest_chunk = 32;

/// Equal for requests that can be one program.
Digest family_of(const Request& request) {
  return Hasher("family")
      .add("template", data_of(request.source).identity)
      .add("defines", encode(request.specialization.defines()))
      .add("headers", encode(frontends::argument_headers(request)))
      .add("target", request.target.str())
      .finish();
}

/// Whether `__device__` or `__constant__` is followed by something that is not a function.
bool may_have_variables(const Request& request) {
  const std::string_view text = request.source.source();
  for (std::size_t at = text.find("__device__"); at != text.npos;
       at = text.find("__device__", at + 1)) {
    const std::size_t next = text.find_first_of("(=[;", at);
    if (next != text.npos && text[next] != '(') return true;
  }
  return contains(text, "__constant__");
}

constexpr std::size_t divide_up(std::size_t count, std::size_t by) { return (count + by - 1) / by; }

}  // namespace

Batch::Data::Data(std::shared_ptr<engine::Pipeline> pipeline, std::vector<Request> requests)
    : pipeline_(std::move(pipeline)),
      requests_(std::move(requests)),
      results_(requests_.size()),
      progress_{.total = requests_.size()} {
  const auto threads =
      static_cast<unsigned>(std::min<std::size_t>(pipeline_->slots.count(), requests_.size()));
  plan(threads);
  for (unsigned i = 0; i < threads; ++i) {
    try {
      threads_.push_back(os::start_thread([this] { work(); }));
    } catch (const std::system_error& error) {
      if (i == 0) throw Error(concat("can't start a thread: ", error.what()));
    }
  }
}

Batch::Data::~Data() {
  cancel();
  for (std::thread& thread : threads_) thread.join();
}

void Batch::Data::plan(unsigned threads) {
  std::vector<Chunk> families;
  std::map<Digest, std::size_t> places;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    const std::size_t place =
        frontends::can_share_compile(requests_[i])
            ? places.try_emplace(family_of(requests_[i]), families.size()).first->second
            : families.size();
    if (place == families.size()) families.push_back({{}, std::make_shared<std::atomic<bool>>()});
    families[place].members.push_back(i);
  }
  // Chunks as large as leaves every thread something to do, and of even sizes.
  const std::size_t size =
      std::min(largest_chunk, divide_up(requests_.size(), std::max(threads, 1U)));
  for (auto family = families.rbegin(); family != families.rend(); ++family) {
    // A program with variables is wasted work. Where there may be some, each thread first compiles
    // one request alone, which tells.
    std::vector<std::size_t>& members = family->members;
    const std::size_t scouts = may_have_variables(requests_[members[0]])
                                   ? std::min<std::size_t>(threads, members.size())
                                   : 0;
    const Chunk alone{{members.begin(), members.begin() + static_cast<std::ptrdiff_t>(scouts)},
                      family->apart};
    members.erase(members.begin(), members.begin() + static_cast<std::ptrdiff_t>(scouts));
    if (!members.empty()) {
      requeue(*family, divide_up(members.size(), divide_up(members.size(), size)));
    }
    requeue(alone, 1);
  }
}

/// Puts a chunk at the front of the queue, in pieces of this size.
void Batch::Data::requeue(const Chunk& chunk, std::size_t size) {
  std::vector<Chunk> pieces;
  for (std::size_t i = 0; i < chunk.members.size(); ++i) {
    if (i % size == 0) pieces.push_back({{}, chunk.apart});
    pieces.back().members.push_back(chunk.members[i]);
  }
  const std::lock_guard lock(mutex_);
  queue_.insert(queue_.begin(), pieces.begin(), pieces.end());
  changed_.notify_all();
}

/// Chunks are small, and each would cost the remote tier's round trips again.
void Batch::Data::fetch_in_bulk() try {
  constexpr std::size_t most_at_once = 1024;
  Chunk slice;
  for (std::size_t i = 0; i < requests_.size() && !cancelled_; ++i) {
    slice.members.push_back(i);
    if (slice.members.size() < most_at_once && i + 1 < requests_.size()) continue;
    engine::deliver_cached(*pipeline_, members_of(std::exchange(slice, {})));
  }
} catch (const std::exception&) {
  // Each meets the fault again on its own, if it is to blame.
}

/// Needs the mutex.
Batch::Data::Chunk Batch::Data::unfinished(const Chunk& chunk) {
  Chunk rest{{}, chunk.apart};
  std::ranges::copy_if(chunk.members, std::back_inserter(rest.members),
                       [&](std::size_t index) { return results_[index].index() == 0; });
  return rest;
}

void Batch::Data::work() {
  if (pipeline_->remote) std::call_once(fetched_, [this] { fetch_in_bulk(); });
  std::unique_lock lock(mutex_);
  while (true) {
    // A running chunk may still come back in pieces.
    changed_.wait(lock, [&] { return !queue_.empty() || running_.empty(); });
    if (queue_.empty()) return;
    const Chunk chunk = unfinished(queue_.front());
    queue_.pop_front();
    if (chunk.members.empty()) continue;
    const std::size_t others = chunk.members.size() - 1;
    const auto shown =
        running_.insert(running_.end(), requests_[chunk.members[0]].str() +
                                            (others > 0 ? concat(" and ", others, " more") : ""));
    lock.unlock();
    if (others == 0) {
      run_alone(chunk);
    } else if (*chunk.apart || cancelled_) {
      requeue(chunk, 1);
    } else {
      run_together(chunk);
    }
    lock.lock();
    running_.erase(shown);
    changed_.notify_all();
  }
}

void Batch::Data::run_alone(const Chunk& chunk) {
  const std::size_t index = chunk.members[0];
  try {
    if (cancelled_) throw Cancelled("the batch was cancelled");
    bool compiled = false;
    Binary binary = pipeline_->obtain(requests_[index], caller(&compiled));
    if (data_of(binary).interface.has_state && binary.format() != Format::spirv) {
      *chunk.apart = true;
    }
    finish(index, std::move(binary), compiled ? &Progress::compiled : &Progress::cached);
  } catch (const Cancelled&) {
    finish(index, std::current_exception(), &Progress::cancelled);
  } catch (const std::exception&) {
    finish(index, std::current_exception(), &Progress::failed);
  }
}

void Batch::Data::run_together(const Chunk& chunk) {
  std::size_t piece_size = 1;
  try {
    if (!engine::build_together(*pipeline_, members_of(chunk), caller())) *chunk.apart = true;
  } catch (const CompileError&) {
    piece_size = divide_up(chunk.members.size(), 2);  // Halving finds the few that are wrong.
  } catch (const std::exception&) {
    // Each meets the fault again on its own, if it is to blame.
  }
  std::unique_lock lock(mutex_);
  const Chunk rest = unfinished(chunk);
  lock.unlock();
  requeue(rest, piece_size);
}

std::vector<engine::Member> Batch::Data::members_of(const Chunk& chunk) {
  std::vector<engine::Member> members;
  members.reserve(chunk.members.size());
  for (const std::size_t index : chunk.members) {
    members.push_back({requests_[index], [this, index](Binary binary, bool compiled) {
                         finish(index, std::move(binary),
                                compiled ? &Progress::compiled : &Progress::cached);
                       }});
  }
  return members;
}

void Batch::Data::finish(std::size_t index, Result result, std::size_t Progress::* counter) {
  const std::lock_guard lock(mutex_);
  results_[index] = std::move(result);
  ++(progress_.*counter);
  changed_.notify_all();
}

std::unique_lock<std::mutex> Batch::Data::lock() {
  if (is_inherited()) throw InvalidArgument("a batch can't be used after fork; submit it again");
  return std::unique_lock(mutex_);
}

/// The host's check for an interrupt may take a lock of its own, so it runs without ours.
bool Batch::Data::wait_until(os::Clock::time_point deadline, const auto& is_done) {
  for (;; check_interrupt()) {
    auto held = lock();
    const auto pause = os::deadline_after(std::chrono::milliseconds(50));
    if (changed_.wait_until(held, std::min(deadline, pause), is_done)) return true;
    if (deadline <= pause) return false;
  }
}

bool Batch::Data::wait_until(os::Clock::time_point deadline) {
  return wait_until(deadline, [&] { return progress_.finished() == progress_.total; });
}

Binary Batch::Data::get(std::size_t index) {
  if (index >= results_.size()) {
    throw InvalidArgument(
        concat("the batch has ", results_.size(), " requests, and none at ", index));
  }
  wait_until(os::Clock::time_point::max(), [&] { return results_[index].index() != 0; });
  const auto held = lock();
  if (const auto* error = std::get_if<std::exception_ptr>(&results_[index])) {
    std::rethrow_exception(*error);
  }
  return std::get<Binary>(results_[index]);
}

Progress Batch::Data::progress() {
  const auto held = lock();
  Progress now = progress_;
  if (now.finished() < now.total) now.running.assign(running_.begin(), running_.end());
  return now;
}

Batch::Batch(std::unique_ptr<Data> data) : data_(std::move(data)) {}
Batch::Batch(Batch&&) noexcept = default;

Batch& Batch::operator=(Batch&& other) noexcept {
  const Batch old(std::exchange(data_, std::move(other.data_)));
  return *this;
}

Batch::~Batch() {
  if (data_ && data_->is_inherited()) os::abandon(data_.release());
}

void Batch::wait() const { wait_for(std::chrono::milliseconds::max()); }
bool Batch::wait_for(std::chrono::milliseconds timeout) const {
  return data_->wait_until(os::deadline_after(timeout));
}
Binary Batch::get(std::size_t index) const { return data_->get(index); }
Progress Batch::progress() const { return data_->progress(); }
void Batch::cancel() const { data_->cancel(); }

}  // namespace kjit
