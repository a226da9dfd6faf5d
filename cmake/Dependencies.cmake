# Finds the compiler and the libraries that kjit is built from. One error names all that are missing.

# The installer to suggest, and its column among the package names below.
find_program(KJIT_DNF dnf)
if(DEFINED ENV{CONDA_PREFIX} AND EXISTS $ENV{CONDA_PREFIX}/bin/c++)
  set(installer conda install -c conda-forge)
  set(package_column 2)
elseif(KJIT_DNF)
  set(installer dnf install)
  set(package_column 1)
else()
  set(installer apt install)
  set(package_column 0)
endif()

# kjit_require(<variable> <Debian's package> <Fedora's> <conda-forge's>)
function(kjit_require variable)
  if(NOT ${variable})
    list(GET ARGN ${package_column} package)
    set_property(GLOBAL APPEND PROPERTY KJIT_MISSING ${package})
  endif()
endfunction()

function(kjit_require_header header package)
  string(MAKE_C_IDENTIFIER "KJIT_INCLUDE_${package}" variable)
  find_path(${variable} ${header})
  kjit_require(${variable} ${package} ${ARGN})
  if(${variable})
    include_directories(SYSTEM ${${variable}})
  endif()
endfunction()

function(kjit_stop_if_missing what)
  get_property(missing GLOBAL PROPERTY KJIT_MISSING)
  if(missing)
    list(REMOVE_DUPLICATES missing)
    string(JOIN " " command ${installer} ${missing})
    message(FATAL_ERROR "Packages are missing for ${what}:\n  ${command}\n"
                        "Without root, use the conda environment in environment.yml.")
  endif()
endfunction()

# CMake would stop at a missing compiler, before the rest of the list is known.
set(names c++ g++ clang++)
if(NOT "$ENV{CXX}" STREQUAL "")  # pip sets it to Python's own, which may not be installed.
  get_filename_component(names "$ENV{CXX}" PROGRAM PROGRAM_ARGS arguments)
endif()
if(names)
  find_program(compiler NAMES ${names} NO_CACHE)
endif()
if(compiler OR CMAKE_CXX_COMPILER)
  enable_language(C CXX)
  find_package(Threads REQUIRED)
elseif(DEFINED ENV{CXX})
  message(STATUS "CXX names $ENV{CXX}, which was not found")
endif()
kjit_require(CMAKE_CXX_COMPILER_LOADED g++ gcc-c++ gxx)
if(DEFINED ENV{CONDA_PREFIX})
  cmake_path(SET conda $ENV{CONDA_PREFIX})
  cmake_path(IS_PREFIX conda "${CMAKE_CXX_COMPILER}" is_condas_compiler)
endif()
if(is_condas_compiler)  # It has a C library of its own, which the system's packages don't suit.
  list(APPEND CMAKE_PREFIX_PATH ${conda})
  list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "kjit needs C++20, and ${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Set CXX to a newer one, or use the conda environment in environment.yml.")
endif()

kjit_require_header(sqlite3.h libsqlite3-dev sqlite-devel libsqlite)
kjit_require_header(zstd.h libzstd-dev libzstd-devel zstd-static)
kjit_require_header(xxhash.h libxxhash-dev xxhash-devel xxhash)
kjit_require_header(spdlog/logger.h libspdlog-dev spdlog-devel spdlog)
kjit_require_header(nlohmann/json.hpp nlohmann-json3-dev json-devel nlohmann_json)
kjit_require_header(CLI/CLI.hpp libcli11-dev cli11-devel cli11)
kjit_require_header(toml++/toml.h libtomlplusplus-dev tomlplusplus-devel tomlplusplus)
kjit_require_header(CL/cl.h opencl-c-headers opencl-headers opencl-headers)
kjit_require_header(curl/curl.h libcurl4-openssl-dev libcurl-devel libcurl)

# Static where possible, so that a build runs on a machine without them.
find_library(KJIT_SQLITE NAMES libsqlite3.a sqlite3)
kjit_require(KJIT_SQLITE libsqlite3-dev sqlite-devel libsqlite)
find_library(KJIT_ZSTD NAMES libzstd.a zstd)
kjit_require(KJIT_ZSTD libzstd-dev libzstd-devel zstd-static)

# The demangler comes from GCC's static library, and kcache links it whole.
separate_arguments(arguments UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1}")  # As in CXX="ccache g++".
execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${arguments} -print-file-name=libstdc++.a
                OUTPUT_VARIABLE static_cxx_library OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(IS_ABSOLUTE static_cxx_library has_static_cxx_library)
kjit_require(has_static_cxx_library g++ libstdc++-static gxx)

if(KJIT_PYTHON)
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  kjit_require(Python_FOUND python3-dev python3-devel python)
endif()

kjit_stop_if_missing("building kjit")
