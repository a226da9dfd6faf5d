/* Builds a source with the given options, prints what the program and its kernel `fill` say of
 * themselves, and runs that: opencl SOURCE OPTIONS */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

static char text[1 << 16];

#define PRINT(query, ...)                                           \
  do {                                                              \
    text[0] = '\0';                                                 \
    const int status = query(__VA_ARGS__, sizeof text, text, NULL); \
    printf("%s %d: %s\n", #__VA_ARGS__, status, text);              \
  } while (0)

static void built(cl_program program, void* expected) {
  printf("notified %d\n", program == expected);
}

int main(int count, char** arguments) {
  cl_platform_id platform;
  cl_device_id device;
  if (count != 3 || clGetPlatformIDs(1, &platform, NULL) != 0 ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != 0) {
    return 2;
  }
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program =
      clCreateProgramWithSource(context, 1, (const char**)arguments + 1, NULL, NULL);
  const int result = clBuildProgram(program, 1, &device, arguments[2], built, program);
  cl_build_status state;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof state, &state, NULL);
  printf("built %d, state %d\n", result, state);
  if (result != 0) {
    PRINT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    return 1;
  }
  PRINT(clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  PRINT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);

  cl_kernel kernel = clCreateKernel(program, "fill", NULL);
  cl_program owner = NULL;
  clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof owner, &owner, NULL);
  printf("owned %d\n", owner == program);
  printf("built again %d\n", clBuildProgram(program, 0, NULL, "", NULL, NULL));
  clReleaseProgram(program); /* The kernel keeps it. */
  PRINT(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_NAME);
  PRINT(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME);
  PRINT(clGetKernelArgInfo, kernel, 9, CL_KERNEL_ARG_NAME);

  int values[4];
  const size_t size = 4;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  printf("values %d %d %d %d\n", values[0], values[1], values[2], values[3]);
  return clReleaseKernel(kernel) != 0;
}
