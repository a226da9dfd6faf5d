#pragma once

#include <kjit/batch.h>
#include <kjit/binary.h>
#include <kjit/cache.h>
#include <kjit/config.h>
#include <kjit/device.h>
#include <kjit/dtype.h>
#include <kjit/engine.h>
#include <kjit/error.h>
#include <kjit/kernel.h>
#include <kjit/key.h>
#include <kjit/specialization.h>
#include <kjit/stats.h>
#include <kjit/target.h>
#include <kjit/template.h>
#include <kjit/tune.h>
#include <kjit/version.h>
