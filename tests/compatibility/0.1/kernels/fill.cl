__kernel void fill(__global int* x, __local int* staged, int value) {
  staged[get_local_id(0)] = value;
  x[get_global_id(0)] = staged[get_local_id(0)];
}
