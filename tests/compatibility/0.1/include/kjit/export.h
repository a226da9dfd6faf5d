#pragma once

/// Marks what the shared library exports. Everything else is hidden.
#define KJIT_API __attribute__((visibility("default")))
