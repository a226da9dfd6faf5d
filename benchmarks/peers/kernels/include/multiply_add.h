#define MULTIPLY_ADD(a, x, y) ((a) * (x) + (y))
