// An OpenCL platform that loads, and then fails when asked for its devices.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <cstring>
#include <string_view>

namespace {

cl_int platform_info(cl_platform_id, cl_platform_info name, size_t size, void* out,
                     size_t* needed) {
  const char* text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "OpenCL 1.2 broken";
  if (needed != nullptr) *needed = std::strlen(text) + 1;
  if (out != nullptr) std::strncpy(static_cast<char*>(out), text, size);
  return CL_SUCCESS;
}

cl_int list_platforms(cl_uint, cl_platform_id* platforms, cl_uint* count) {
  static cl_icd_dispatch functions{};
  static const cl_icd_dispatch* platform = &functions;
  functions.clGetPlatformInfo = platform_info;
  functions.clGetDeviceIDs = [](cl_platform_id, cl_device_type, cl_uint, cl_device_id*, cl_uint*) {
    return cl_int{CL_OUT_OF_HOST_MEMORY};
  };
  if (count != nullptr) *count = 1;
  if (platforms != nullptr) platforms[0] = reinterpret_cast<cl_platform_id>(&platform);
  return CL_SUCCESS;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  if (std::string_view(name) == "clGetPlatformInfo") return reinterpret_cast<void*>(platform_info);
  return std::string_view(name) == "clIcdGetPlatformIDsKHR"
             ? reinterpret_cast<void*>(list_platforms)
             : nullptr;
}
