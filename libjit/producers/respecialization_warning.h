// Notices a program that compiles a new kernel for each of its sizes.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "core/log.h"
#include "core/template_data.h"

namespace kjit::producers {

/// Warns, once for each template, when one argument takes so many values that it should have been
/// a run-time parameter.
class RespecializationWarning {
 public:
  explicit RespecializationWarning(const Log& log) : log_(log) {}
  void note_compile(const Request& request);

 private:
  struct History {
    std::map<std::string, std::set<std::string>> values;
    bool warned = false;
  };

  const Log& log_;
  std::mutex mutex_;
  std::map<Digest, History> templates_;
};

}  // namespace kjit::producers
