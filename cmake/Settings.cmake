# How kjit's own targets are built. Nothing here reaches a project that includes kjit.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The build tree is laid out like an installed one, so programs find the workers the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(KJIT_WORKER_DIR ${PROJECT_BINARY_DIR}/libexec/kjit)
include(GNUInstallDirs)
set(KJIT_INSTALL_WORKERS ${CMAKE_INSTALL_LIBEXECDIR}/kjit)

# Designated initializers that leave members to their defaults are our style.
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wno-missing-field-initializers
                    -fno-semantic-interposition)
if(KJIT_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports these inside std::string and std::optional (its bugs 105329 and 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # GCC's -Wconversion leaves out the first, and clang finds the second inside libstdc++ 12's sorts.
  add_compile_options(-Wno-sign-conversion -Wno-deprecated-declarations)
endif()
if(KJIT_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)  # It takes sources for headers.
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  find_program(KJIT_CCACHE ccache)
  if(KJIT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # With relative paths, every checkout shares the cached objects.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                    CCACHE_NOHASHDIR=1 ${KJIT_CCACHE})
  endif()
endif()
