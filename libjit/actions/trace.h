// The timeline that `KJIT_TRACE` asks for, in Chrome's trace event format, which Perfetto opens.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "actions/action.h"
#include "core/log.h"

namespace kjit::actions {

/// One step of some actions, from its construction to its end. Every process adds its spans to the
/// same file, which is whole JSON after each. A file that can't be written costs one warning.
class Span {
 public:
  enum class Step { look_up, wait, produce };

  /// `detail` is what is waited for. The arguments must outlive it.
  Span(const Log& log, Step step, std::span<Action* const> actions, std::string_view detail = {});
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span();

 private:
  void write() const;

  const Log& log_;
  Step step_;
  std::span<Action* const> actions_;
  std::string_view detail_;
  std::int64_t start_ = 0;  ///< Zero unless there is a trace.
};

}  // namespace kjit::actions
