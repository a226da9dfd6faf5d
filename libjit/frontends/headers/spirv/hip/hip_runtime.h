#pragma once

#include "../../kjit/hip_names.h"
