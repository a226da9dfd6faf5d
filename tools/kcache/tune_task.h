#pragma once

#include <kjit/engine.h>
#include <kjit/tune.h>

#include "tune_manifest.h"

namespace kcache {

/// One problem of a table, with its arrays made and filled. The task refers to both.
/// It needs a variant that compiles, to learn the kernel's parameters.
kjit::TuningTask make_task(const TuneTable& table, const TuneTable::Problem& problem,
                           kjit::Engine& engine, const kjit::Device& device);

}  // namespace kcache
