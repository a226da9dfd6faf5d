# Stand-ins for the two GPU drivers, under the drivers' own names, and a broken OpenCL platform.
add_library(kjit_fake_gpu OBJECT gpu.cpp image.cpp modules.cpp streams.cpp)
target_include_directories(kjit_fake_gpu PUBLIC ${PROJECT_SOURCE_DIR}/libjit
                                                ${PROJECT_SOURCE_DIR}/libjit/include)

function(kjit_add_double name source)
  add_library(${name} SHARED ${source})
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/doubles ${ARGN})
endfunction()

kjit_add_double(kjit_fake_cuda cuda.cpp OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(kjit_fake_cuda SYSTEM PRIVATE ${KJIT_CUDA_INCLUDE})
kjit_add_double(kjit_fake_hip hip.cpp OUTPUT_NAME amdhip64)
foreach(target kjit_fake_cuda kjit_fake_hip)
  target_link_libraries(${target} PRIVATE kjit_fake_gpu)
  target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/libjit/formats/elf.cpp)
  target_link_options(${target} PRIVATE -Wl,-Bsymbolic)
endforeach()
kjit_add_double(kjit_fake_cuda_runtime cuda_runtime.cpp OUTPUT_NAME cuda_runtime)
target_include_directories(kjit_fake_cuda_runtime SYSTEM PRIVATE ${KJIT_CUDA_INCLUDE})
target_link_libraries(kjit_fake_cuda_runtime PRIVATE kjit_fake_cuda)
kjit_add_double(kjit_broken_opencl broken_opencl.cpp OUTPUT_NAME broken_opencl)

add_custom_target(kjit_doubles DEPENDS kjit_fake_cuda kjit_fake_cuda_runtime kjit_fake_hip kjit_broken_opencl)
