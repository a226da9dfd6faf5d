#include "memory/stream_scope.h"

#include <algorithm>
#include <ranges>

namespace kjit::runtime {
namespace {

thread_local std::vector<ScopeRef> entered;

}  // namespace

void StreamScope::end() {
  const std::lock_guard lock(mutex_);
  end_ = stream.record();
}

void StreamScope::follow(const StreamScope& other) const {
  if (&other == this) return;
  const std::lock_guard lock(other.mutex_);
  if (other.end_) {
    stream.wait(*other.end_);
  } else if (other.stream != stream) {
    stream.wait(other.stream.record());
  }
}

bool StreamScope::is_done() const {
  const std::lock_guard lock(mutex_);
  return end_ && end_->done();
}

bool StreamScope::is_capturing() const {
  const std::lock_guard lock(mutex_);
  return !end_ && stream.is_capturing();
}

const ScopeRef* entered_scope(const Device& device) {
  for (const ScopeRef& scope : entered | std::views::reverse) {
    if (scope->stream.device() == device) return &scope;
  }
  return nullptr;
}

void enter_scope(ScopeRef scope) { entered.push_back(std::move(scope)); }

void leave_scope(const StreamScope& scope) {
  std::erase_if(entered, [&](const ScopeRef& each) { return each.get() == &scope; });
}

void Usage::read(const ScopeRef& scope) {
  const std::lock_guard lock(mutex_);
  if (scope == writer_ || std::ranges::count(readers_, scope) != 0) return;
  if (writer_) scope->follow(*writer_);
  std::erase_if(readers_, [](const ScopeRef& reader) { return reader->is_done(); });
  readers_.push_back(scope);
}

void Usage::write(const ScopeRef& scope) {
  const std::lock_guard lock(mutex_);
  for (const ScopeRef& reader : readers_) scope->follow(*reader);
  if (writer_) scope->follow(*writer_);
  readers_.clear();
  writer_ = scope;
}

bool Usage::is_only_on(const StreamScope& scope) const {
  const auto is_same = [&](const ScopeRef& user) { return !user || user->stream == scope.stream; };
  const std::lock_guard lock(mutex_);
  return is_same(writer_) && std::ranges::all_of(readers_, is_same);
}

bool Usage::is_in_capture() const {
  const auto captures = [](const ScopeRef& user) { return user && user->is_capturing(); };
  const std::lock_guard lock(mutex_);
  return captures(writer_) || std::ranges::any_of(readers_, captures);
}

}  // namespace kjit::runtime
