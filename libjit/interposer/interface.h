/* What the interposer calls in libkjit-run.so, which it loads at a program's first compile. */
#pragma once

#include <stdint.h>

/* Every function that is intercepted takes only integers and pointers, and at most this many.
 * Passing more words than a function takes does no harm. */
typedef uintptr_t kjit_word;
enum { kjit_word_count = 12 };
typedef kjit_word kjit_function(kjit_word, kjit_word, kjit_word, kjit_word, kjit_word, kjit_word,
                                kjit_word, kjit_word, kjit_word, kjit_word, kjit_word, kjit_word);

/* One function of a compiler's library. */
struct kjit_hook {
  const char* library; /* Its real path. */
  const char* name;
  kjit_function* real;
};

static inline kjit_word kjit_call_real(const struct kjit_hook* hook, const kjit_word* w) {
  return hook->real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]);
}

#ifdef __cplusplus
extern "C" {
#endif

/* Takes the place of the library's function. */
kjit_word kjit_run_call(const struct kjit_hook* hook, const kjit_word* words);

/* Takes the place of a compiler's `main`, and ends the process, or else returns to let `main` run.
 * `arguments` end with null, and don't include the program's name. */
void kjit_run_command(const char* tool, const char* path, char* const* arguments);

#ifdef __cplusplus
}
#endif
