// Runs commands so that their files are seen. A command stays in the worker's process group, so the
// worker's deadline, memory cap and end are its own too.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "frontends/worker/file_trace.h"
#include "os/descriptor.h"
#include "os/process.h"

namespace kjit::frontends {

class Tracer {
 public:
  /// Throws Error if the tracing library can't be loaded.
  explicit Tracer(const std::string& scratch_dir);

  struct Run {
    os::Finished finished;
    std::chrono::nanoseconds start;  ///< On the clock of files' times.
  };
  /// In the current folder.
  Run run(const std::vector<std::string>& command,
          const std::vector<std::string>& environment) const;

  /// These two are of the latest run.
  FileTrace trace() const;
  const std::string& temporary_dir() const { return temporary_dir_; }

 private:
  std::string log_path() const { return temporary_dir_ + "/trace"; }

  std::string scratch_dir_;
  std::string temporary_dir_;
  os::Descriptor library_;
};

}  // namespace kjit::frontends
