// Turns a manifest's table into a task for the tuner.
#pragma once

#include <kjit/engine.h>
#include <kjit/tune.h>

#include "tune_manifest.h"

namespace kcache {

/// One problem of a table, with its arrays made and filled. The task refers to both.
/// It builds the default variant to learn the kernel's parameters, and may wait for the device to
/// do so.
kjit::TuningTask make_task(const TuneTable& table, const TuneTable::Problem& problem,
                           kjit::Engine& engine, const kjit::Device& device,
                           std::function<bool(const kjit::TuningProgress&)> progress);

}  // namespace kcache
