include(GoogleTest)
find_package(GTest)
kjit_require(GTest_FOUND libgmock-dev gmock-devel gmock)
find_library(KJIT_RAPIDCHECK rapidcheck)
kjit_require(KJIT_RAPIDCHECK librapidcheck-dev rapidcheck-devel rapidcheck)

set(KJIT_DEV_DIR "$ENV{KJIT_DEV_DIR}" CACHE PATH "Where scripts/install-test-deps put its files")
find_path(KJIT_CUDA_INCLUDE cuda.h PATH_SUFFIXES include NO_DEFAULT_PATH
          PATHS $ENV{CUDA_HOME} /usr/local/cuda ${KJIT_DEV_DIR}/cuda/nvidia/cu13)
if(NOT KJIT_CUDA_INCLUDE)
  message(FATAL_ERROR "The tests need cuda.h; run scripts/install-deps")
endif()
# conda-forge has no headers for HIP, but Triton's wheel does.
list(APPEND CMAKE_SYSTEM_INCLUDE_PATH ${KJIT_DEV_DIR}/triton-old/triton/backends/amd/include)
kjit_require_header(hip/hip_runtime_api.h libamdhip64-dev rocm-hip-devel hip-runtime-amd)
kjit_require_header(hiredis/hiredis.h libhiredis-dev hiredis-devel libhiredis)
kjit_require_header(openssl/hmac.h libssl-dev openssl-devel openssl)
kjit_require_header(benchmark/benchmark.h libbenchmark-dev google-benchmark-devel benchmark)
kjit_stop_if_missing("kjit's tests")

add_subdirectory(doubles)

add_library(kjit_test_support STATIC support/main.cpp)  # Apart, for programs that have their own.
kjit_add_folders(kjit_test_support support EXCEPT support/main.cpp)
target_include_directories(kjit_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/libjit)
target_link_libraries(kjit_test_support PUBLIC kjit GTest::gmock)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
                            KJIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(kjit-tests actions/line_count.cpp)
kjit_add_folders(kjit-tests actions c_api cache core drivers engine frontends kcache os producers runtime
                 tuner MATCHING *_test.cpp)
target_link_libraries(kjit-tests PRIVATE kjit_test_support ${KJIT_RAPIDCHECK} ${KJIT_SQLITE})
if(CMAKE_CXX_FLAGS_RELEASE MATCHES -O2)
  target_compile_options(kjit-tests PRIVATE -Og)  # It builds a third faster.
endif()
add_dependencies(kjit-tests kcache kjit_shared kjit-demo kjit-kmeans kjit_doubles)
gtest_discover_tests(kjit-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)

add_subdirectory(fuzz)
add_subdirectory(remote)
add_subdirectory(soak)

# These only have to compile: our symbol lists beside the vendors' headers, and ours as C++17.
file(GLOB sources CONFIGURE_DEPENDS vendor/*.cpp)
add_library(kjit_vendor_checks OBJECT ${sources})
target_include_directories(kjit_vendor_checks PRIVATE ${PROJECT_SOURCE_DIR}/libjit)
target_include_directories(kjit_vendor_checks SYSTEM PRIVATE ${KJIT_CUDA_INCLUDE})
add_library(kjit_cxx17_check OBJECT cxx17/public_headers.cpp)
target_link_libraries(kjit_cxx17_check PRIVATE kjit)
set_target_properties(kjit_cxx17_check PROPERTIES CXX_STANDARD 17)

# Runs the tests that match `filter` again, in another environment, but for the slowest.
function(kjit_test_again name filter)
  string(JOIN : slowest ArrayProperty.* Fuse.* *EverySchedule* TuneOnDevice.* Linear.A* Linear.V*
         Differential.* CompilerLimits.* Neighbours.* OwnNames.* WorkerFailures.*)
  add_test(NAME ${name} COMMAND kjit-tests --gtest_filter=${filter}-${slowest} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}" TIMEOUT 1200 COST 100)
endfunction()

kjit_test_again(Again.OpenClWithoutSharedVirtualMemory "*Conformance*/cpu:Language.Variables*"
                KJIT_OPENCL_DISABLE=svm)
kjit_test_again(Again.Nvrtc12 "*/sm_90:*/cuda:Nvidia.*"
                KJIT_NVRTC=${KJIT_DEV_DIR}/nvrtc12/nvidia/cuda_nvrtc/lib)
# Without CuTe, since CUTLASS 4.2 doesn't compile with the libcu++ of CCCL 3.2 or later.
kjit_test_again(Again.Nvrtc13.5
                "Batches.*/sm_90:Compile.*/sm_90:Portable.*/sm_90:Precompiled.*:SharedPch.Of*:Nvidia.Its*:Nvidia.Several*"
                KJIT_NVRTC=${KJIT_DEV_DIR}/nvrtc13.5/nvidia/cu13/lib)
# scripts/install-test-deps makes sure that CI has these three.
if(EXISTS ${KJIT_DEV_DIR}/hip6)
  kjit_test_again(Again.Hiprtc6 "*/gfx90a:*/hip:Amd.*" KJIT_HIPRTC=${KJIT_DEV_DIR}/hip6/lib)
endif()
if(EXISTS ${KJIT_DEV_DIR}/pocl7)
  kjit_test_again(Again.Pocl7 "*/cpu:*OnDevice*:Language.*:OpenCl.*:Cpu*"
                  OCL_ICD_VENDORS=${KJIT_DEV_DIR}/pocl7/etc/OpenCL/vendors)
endif()
# ThreadSanitizer can't see how Intel's threads synchronize, and reports every copy as a race.
if(EXISTS ${KJIT_DEV_DIR}/intel-opencl AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize=thread)
  # It needs conda's C++ library, which is newer than the system's.
  set(intel OCL_ICD_VENDORS=${KJIT_DEV_DIR}/intel-opencl/etc/OpenCL/vendors
            LD_LIBRARY_PATH=${KJIT_DEV_DIR}/intel-opencl/lib)
  kjit_test_again(Again.IntelOpenCl "*/cpu:Arrays.*:*OnDevice*:Language.*:Cpu*" ${intel})
  add_test(NAME Again.DemoOnIntelOpenCl COMMAND kjit-demo ${PROJECT_SOURCE_DIR}/examples/row_sums.cu)
  set_tests_properties(Again.DemoOnIntelOpenCl PROPERTIES ENVIRONMENT "${intel};KJIT_MEMORY_ONLY=1")
endif()

# A sanitizer's library links only into programs that are built the same way.
if(KJIT_INSTALL AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
  add_test(NAME Package.Exports COMMAND ${PROJECT_SOURCE_DIR}/scripts/exports $<TARGET_FILE:kjit_shared>)
  foreach(way Installed Subproject)
    add_test(NAME Package.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/check ${way} ${PROJECT_BINARY_DIR})
    set_tests_properties(Package.${way} PROPERTIES TIMEOUT 1200 COST 50)
  endforeach()
  if(NOT KJIT_CCACHE)  # It would compile all of kjit again.
    set_tests_properties(Package.Subproject PROPERTIES DISABLED ON)
  endif()
endif()
if(KJIT_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(path PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python:${KJIT_DEV_DIR}/python-tests)
  set(places TEST_BUILD_DIR=${PROJECT_BINARY_DIR} TEST_DEV_DIR=${KJIT_DEV_DIR}
             TEST_CUDA_INCLUDE=${KJIT_CUDA_INCLUDE})
  foreach(suite Python Run Insight)
    string(TOLOWER ${suite} folder)
    set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    file(GLOB files RELATIVE ${folder} CONFIGURE_DEPENDS ${folder}/test_*.py)
    foreach(file IN LISTS files)
      add_test(NAME ${suite}.${file} WORKING_DIRECTORY ${folder}
               COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider ${file})
      set_tests_properties(${suite}.${file} PROPERTIES ENVIRONMENT "${places}"
                           ENVIRONMENT_MODIFICATION ${path} TIMEOUT 1200 COST 80)
    endforeach()
  endforeach()
  if(KJIT_CCACHE)
    add_test(NAME Python.Package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/check-package sdist)
    set_tests_properties(Python.Package PROPERTIES ENVIRONMENT_MODIFICATION ${path} TIMEOUT 1200 COST 80)
  endif()
endif()

# For clang-tidy, which checks what this build compiles.
add_library(kjit_consumer_check OBJECT consumer/main.cpp)
target_link_libraries(kjit_consumer_check PRIVATE kjit)
kjit_embed_kernels(kjit_consumer_check NAME kernels FILES consumer/kernels/blas/scale.cu)

if(KJIT_PYTHON)
  add_subdirectory(compatibility)
endif()
