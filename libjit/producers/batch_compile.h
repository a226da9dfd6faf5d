// Decides which requests for templates may be compiled as one program.
#pragma once

#include <kjit/binary.h>

#include <map>
#include <memory>

#include "actions/action.h"

namespace kjit::producers {

class BatchGrouper {
 public:
  /// The same for requests that differ only in their template arguments. Null for one that must be
  /// compiled alone. It produces only TemplateCompile actions.
  std::shared_ptr<actions::BatchProducer> producer_for(const Request& request);

 private:
  std::map<Digest, std::shared_ptr<actions::BatchProducer>> producers_;
};

}  // namespace kjit::producers
