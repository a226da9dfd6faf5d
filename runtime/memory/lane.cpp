#include "memory/lane.h"

#include <algorithm>
#include <ranges>

namespace kjit::runtime {
namespace {

thread_local std::vector<LaneRef> entered;

}  // namespace

void Lane::end() {
  const std::lock_guard lock(mutex_);
  end_ = stream.record();
}

void Lane::follow(const Lane& other) const {
  if (&other == this) return;
  const std::lock_guard lock(other.mutex_);
  if (other.end_) {
    stream.wait(*other.end_);
  } else if (other.stream != stream) {
    stream.wait(other.stream.record());
  }
}

bool Lane::is_done() const {
  const std::lock_guard lock(mutex_);
  return end_ && end_->done();
}

bool Lane::is_capturing() const {
  const std::lock_guard lock(mutex_);
  return !end_ && stream.is_capturing();
}

const LaneRef* entered_lane(const Device& device) {
  for (const LaneRef& lane : entered | std::views::reverse) {
    if (lane->stream.device() == device) return &lane;
  }
  return nullptr;
}

void enter_lane(LaneRef lane) { entered.push_back(std::move(lane)); }

void leave_lane(const Lane& lane) {
  std::erase_if(entered, [&](const LaneRef& each) { return each.get() == &lane; });
}

void Usage::read(const LaneRef& lane) {
  const std::lock_guard lock(mutex_);
  if (lane == writer_ || std::ranges::count(readers_, lane) != 0) return;
  if (writer_) lane->follow(*writer_);
  std::erase_if(readers_, [](const LaneRef& reader) { return reader->is_done(); });
  readers_.push_back(lane);
}

void Usage::write(const LaneRef& lane) {
  const std::lock_guard lock(mutex_);
  for (const LaneRef& reader : readers_) lane->follow(*reader);
  if (writer_) lane->follow(*writer_);
  readers_.clear();
  writer_ = lane;
}

bool Usage::is_only_on(const Lane& lane) const {
  const auto is_same = [&](const LaneRef& user) { return !user || user->stream == lane.stream; };
  const std::lock_guard lock(mutex_);
  return is_same(writer_) && std::ranges::all_of(readers_, is_same);
}

bool Usage::is_in_capture() const {
  const auto captures = [](const LaneRef& user) { return user && user->is_capturing(); };
  const std::lock_guard lock(mutex_);
  return captures(writer_) || std::ranges::any_of(readers_, captures);
}

}  // namespace kjit::runtime
