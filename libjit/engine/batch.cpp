#include "core/binary_data.h"
#include "engine/batch_data.h"

namespace kjit {
namespace {

/// How long a wait goes without asking the host whether it was interrupted.
constexpr std::chrono::milliseconds interrupt_interval(50);

}  // namespace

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
  for (const auto deadline = os::deadline_after(timeout);; check_interrupt()) {
    const auto pause = os::deadline_after(interrupt_interval);
    if (data_->submission().wait_until(std::min(deadline, pause))) return true;
    if (deadline <= pause) return false;
  }
}

Binary Batch::get(std::size_t index) const {
  if (const std::size_t size = data_->submission().size(); index >= size) {
    throw InvalidArgument(concat("the batch has ", size, " requests, and none at ", index));
  }
  for (;; check_interrupt()) {
    const std::shared_future<ResultPtr> result = data_->submission().future(index);
    if (result.wait_for(interrupt_interval) == std::future_status::ready) {
      return as_binary(result.get());
    }
  }
}

Progress Batch::progress() const { return data_->submission().progress(); }

void Batch::cancel() const {
  if (!data_->is_inherited()) data_->submission().cancel();
}

}  // namespace kjit
