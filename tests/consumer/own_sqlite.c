#include <stdlib.h>

// A host's own SQLite, which the shared library must not call.
int sqlite3_open_v2(void) { abort(); }
