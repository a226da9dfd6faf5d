#pragma once

#include <kjit/export.h>

#include <stdexcept>
#include <string>

namespace kjit {

/// The base of every exception that kjit throws. `what()` names the cause and, where there is
/// one, the remedy.
class KJIT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's input is wrong. Nothing was changed.
class KJIT_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The compiler rejected the kernel. `what()` is a summary followed by the log.
class KJIT_API CompileError : public Error {
 public:
  CompileError(const std::string& summary, const std::string& log)
      : Error(summary + "\n" + log), log_start_(summary.size() + 1) {}
  const char* log() const noexcept { return what() + log_start_; }

 private:
  std::size_t log_start_;
};

/// The compiler gave no verdict. The same request may be tried again.
class KJIT_API CompilerFailure : public Error {
 public:
  enum class Cause { crash, timeout, memory };
  CompilerFailure(Cause cause, const std::string& message) : Error(message), cause_(cause) {}
  Cause cause() const noexcept { return cause_; }

 private:
  Cause cause_;
};

/// No installed compiler can serve the request.
class KJIT_API ToolchainError : public Error {
 public:
  using Error::Error;
};

/// The kernel is in no cache, and the policy is `forbid`. `what()` says why it missed.
class KJIT_API CompileForbidden : public Error {
 public:
  using Error::Error;
};

/// The call was stopped: by its batch, an `Interruptible` or a tuning's `progress`.
class KJIT_API Cancelled : public Error {
 public:
  using Error::Error;
};

/// A driver is missing, or one of its calls failed.
class KJIT_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// The device, or a pool's cap, has no room. The device can still be used.
class KJIT_API OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// `Cache` or `RemoteCache` can't do its job. An `Engine` warns instead, and goes on.
class KJIT_API CacheError : public Error {
 public:
  using Error::Error;
};

}  // namespace kjit
