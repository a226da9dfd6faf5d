// Tells the `kcache run` commands above this process what became of each compile.
#pragma once

#include <chrono>
#include <string_view>

#include "producers/verbatim/call.h"

namespace kjit::run {

enum class Event { hit, compile, forbidden, uncached };

/// Never fails: a journal that is gone belonged to a command that has ended.
void record(Event event, std::string_view tool, std::chrono::microseconds time,
            std::string_view reason = {});

inline void record_uncached(verbatim::ToolKind tool, std::string_view reason) {
  record(Event::uncached, name_of(tool), {}, reason);
}

}  // namespace kjit::run
