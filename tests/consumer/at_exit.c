// The main thread's thread-local objects are destroyed before the atexit handlers run.
#include <kjit/c.h>
#include <stdio.h>
#include <stdlib.h>

static void last_words(void) {
  kjit_device_synchronize(NULL);
  puts(kjit_error_message());
}

int main(void) {
  kjit_device_synchronize(NULL);
  return atexit(last_words);
}
