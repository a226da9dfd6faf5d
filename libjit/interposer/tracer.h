/* The log that the tracer writes for a worker. A record is a letter, the folder that a relative
 * path starts from, a zero, the path, and a zero. */
#pragma once

/* The variable that names the log. */
#define KJIT_TRACER_LOG "_KJIT_TRACER_LOG"

enum kjit_traced {
  kjit_traced_program = 'x',
  kjit_traced_read = 'r',
  kjit_traced_write = 'w',
  kjit_traced_missing_file = 'f',
  kjit_traced_missing = 'm',
};
