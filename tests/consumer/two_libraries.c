// With FIRST_PATH, a library that has embedded kernels. Without it, a program that links two.
#include <stdio.h>

const char* path_in_scale(void);
const char* path_in_factor(void);

#ifdef FIRST_PATH
#include "kernels.h"
const char* FIRST_PATH(void) { return kernels[0].path; }
#else
int main(void) { return printf("%s %s\n", path_in_scale(), path_in_factor()) < 0; }
#endif
