/* An axpy through CLBlast, which builds its own kernels. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

int CLBlastSaxpy(size_t n, float alpha, cl_mem x, size_t x_offset, size_t x_step, cl_mem y,
                 size_t y_offset, size_t y_step, cl_command_queue* queue, cl_event* event);

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  float values[] = {1, 2, 3};
  cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  if (CLBlastSaxpy(3, 10, x, 0, 1, y, 0, 1, &queue, NULL) != 0) return 1;
  clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  printf("%g %g %g\n", values[0], values[1], values[2]);
  return 0;
}
