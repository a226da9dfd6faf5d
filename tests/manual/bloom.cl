kernel void bloom(global float* x) { x[get_global_id(0)] *= 2; }
