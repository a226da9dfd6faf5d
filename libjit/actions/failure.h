// A failed compile as a value, so that it can reach the threads and processes that waited for it.
#pragma once

#include <kjit/error.h>

#include <optional>
#include <string>

#include "core/codec.h"

namespace kjit::actions {

struct Failure {
  Digest identity;                              ///< The action's.
  std::optional<CompilerFailure::Cause> cause;  ///< Empty for a rejection.
  std::string summary;
  std::string log;

  static Failure of(Digest identity, const CompileError& error) {
    return {identity, std::nullopt, std::string(error.what(), error.log() - 1), error.log()};
  }
  static Failure of(Digest identity, const CompilerFailure& error) {
    return {identity, error.cause(), error.what(), ""};
  }

  [[noreturn]] void raise() const {
    if (cause) throw CompilerFailure(*cause, summary);
    throw CompileError(summary, log);
  }
};

void fields(auto& io, Is<Failure> auto& f) { io(f.identity, f.cause, f.summary, f.log); }

}  // namespace kjit::actions
