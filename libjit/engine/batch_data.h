// The inside of a Batch: a submission of template compiles, which keeps its engine's state alive.
#pragma once

#include <kjit/batch.h>

#include <memory>

#include "actions/submission.h"
#include "os/fork.h"

namespace kjit {

class [[gnu::visibility("hidden")]] Batch::Data {
 public:
  Data(std::shared_ptr<void> engine, std::unique_ptr<actions::Submission> submission)
      : engine_(std::move(engine)), submission_(std::move(submission)) {}

  /// A forked child has none of the threads.
  bool is_inherited() const { return generation_ != os::fork_generation(); }

  actions::Submission& submission() const {
    if (is_inherited()) throw InvalidArgument("a batch can't be used after fork; submit it again");
    return *submission_;
  }

 private:
  const std::shared_ptr<void> engine_;
  const std::unique_ptr<actions::Submission> submission_;
  const unsigned generation_ = os::fork_generation();
};

}  // namespace kjit
