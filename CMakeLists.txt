cmake_minimum_required(VERSION 3.25)

file(STRINGS libjit/include/kjit/version.h version_lines REGEX "VERSION_(MAJOR|MINOR|PATCH) [0-9]+$")
string(REGEX REPLACE "#define [A-Z_]+ " "" version "${version_lines}")
list(JOIN version . version)
project(kjit VERSION ${version} LANGUAGES CXX)

option(KJIT_SPIRV "Build the SPIR-V worker, which needs clang 15, LLVM and the translator" ON)
option(KJIT_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
option(KJIT_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(KJIT_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Generate.cmake)
include(cmake/package/kjit-functions.cmake)

add_subdirectory(libjit)
add_subdirectory(runtime)
add_subdirectory(tools/kcache)

if(KJIT_INSTALL)
  include(cmake/Install.cmake)
endif()

if(KJIT_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
