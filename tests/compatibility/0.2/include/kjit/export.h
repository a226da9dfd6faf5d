#pragma once

/// Marks what the shared library exports. Everything else is hidden.
#define KJIT_API __attribute__((visibility("default")))
/// Keeps a private member of an exported class from being exported with it.
#define KJIT_HIDDEN __attribute__((visibility("hidden")))
