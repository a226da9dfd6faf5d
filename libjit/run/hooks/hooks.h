// What takes the place of the compiler libraries' functions. A handle that the program gets is
// always the real library's, so any function that kjit doesn't know can still be given it.
#pragma once

#include <cstring>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "interposer/interface.h"
#include "os/fork.h"
#include "run/hooks/session.h"

namespace kjit::run {

/// One call of a library's function.
class Intercepted {
 public:
  Intercepted(const kjit_hook& hook, const kjit_word* words) : hook_(hook), words_(words) {}

  std::string_view name() const { return hook_.name; }
  const char* library() const { return hook_.library; }

  template <class T>
  T argument(std::size_t index) const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(words_[index]);  // NOLINT(performance-no-int-to-ptr)
    } else {
      return static_cast<T>(words_[index]);
    }
  }

  /// Calls the real function.
  kjit_word pass() const { return kjit_call_real(&hook_, words_); }
  int pass_for_status() const { return static_cast<int>(pass()); }
  /// The same, on another handle than the program gave.
  kjit_word pass_on(const void* handle) const {
    std::array<kjit_word, kjit_word_count> words{};
    std::copy_n(words_, words.size(), words.begin());
    words[0] = reinterpret_cast<kjit_word>(handle);
    return kjit_call_real(&hook_, words.data());
  }

  /// The program's own code, to run once the call is over, since it may call the library again.
  std::function<void()> afterwards;

 private:
  const kjit_hook& hook_;
  const kjit_word* words_;
};

int hook_rtc(Intercepted& call, ToolKind tool);
int hook_nvjitlink(Intercepted& call);
kjit_word hook_opencl(Intercepted& call);

/// Answers a function such as `nvrtcGetPTX` or `nvrtcGetPTXSize`, whose name without its library's
/// prefix is `function`. Nothing if it is no such function, or the answer lacks that output.
std::optional<int> give_output(const Intercepted& call, std::string_view function,
                               const Answer& answer);

/// What kjit knows of the program's handles. Safe to share between threads, and kept by a fork.
template <class State>
class Handles {
 public:
  /// Never destroyed, since a program may use its handles while it exits.
  static Handles& all() {
    static auto* const handles = new Handles;
    return *handles;
  }

  std::shared_ptr<State> find(const void* handle) {
    const std::lock_guard lock(mutex_);
    const auto found = states_.find(handle);
    return found != states_.end() ? found->second : nullptr;
  }

  /// Null forgets the handle.
  void set(const void* handle, std::shared_ptr<State> state) {
    const std::lock_guard lock(mutex_);
    const auto place = states_.try_emplace(handle).first;
    place->second.swap(state);  // The old one ends after the lock is released.
    if (!place->second) states_.erase(place);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<const void*, std::shared_ptr<State>> states_;
  os::ForkHook across_forks_{[this] { mutex_.lock(); }, [this] { mutex_.unlock(); }};
};

}  // namespace kjit::run
