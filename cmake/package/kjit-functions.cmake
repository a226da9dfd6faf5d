# The functions that kjit gives the projects that use it. docs/embedding.md describes them.

# The generated sources are both C and C++, and are named for a language that the caller has.
function(_kjit_source_extension variable)
  if(CMAKE_CXX_COMPILER_LOADED)
    set(${variable} cpp PARENT_SCOPE)
  else()
    set(${variable} c PARENT_SCOPE)
  endif()
endfunction()

# A program that links the static library may live anywhere, so it is told where the workers are,
# unless its KJIT_BESIDE_WORKERS property says that it will be installed with them.
function(_kjit_tell_workers library dir)
  _kjit_source_extension(extension)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/kjit_linked_worker_dir.${extension})
  string(REGEX REPLACE "([\\\"])" "\\\\\\1" dir "${dir}")
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#ifdef __cplusplus
extern "C" {
#endif
const char* kjit_linked_worker_dir(void);
__attribute__((weak, visibility("hidden"))) const char* kjit_linked_worker_dir(void) { return "@dir@"; }
#ifdef __cplusplus
}
#endif
]])
  set(is_told "$<NOT:$<BOOL:$<TARGET_PROPERTY:KJIT_BESIDE_WORKERS>>>")
  set_property(TARGET ${library} APPEND PROPERTY INTERFACE_SOURCES
               "$<BUILD_INTERFACE:$<${is_told}:${source}>>")
endfunction()

macro(_kjit_check_arguments function)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${function}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  foreach(keyword ${ARGN})
    if(NOT DEFINED arg_${keyword})
      message(FATAL_ERROR "${function}: ${keyword} is missing")
    endif()
  endforeach()
endmacro()

# kjit_embed_kernels(<target> NAME <name> [BASE_DIR <dir>] FILES <file>...)
function(kjit_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;BASE_DIR" "FILES")
  _kjit_check_arguments(kjit_embed_kernels NAME FILES)
  if(NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "kjit_embed_kernels: the NAME '${arg_NAME}' is not a C identifier")
  endif()
  get_filename_component(base "${arg_BASE_DIR}" ABSOLUTE)
  set(files "")
  foreach(file IN LISTS arg_FILES)
    get_filename_component(file "${file}" ABSOLUTE)
    cmake_path(IS_PREFIX base "${file}" is_inside)
    if(NOT is_inside)
      message(FATAL_ERROR "kjit_embed_kernels: ${file} is not in the BASE_DIR ${base}")
    endif()
    list(APPEND files "${file}")
  endforeach()

  _kjit_source_extension(extension)
  set(dir ${CMAKE_CURRENT_BINARY_DIR}/kjit_embedded/${target})
  set(source ${dir}/${arg_NAME}.${extension})
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kjit-embed.cmake)
  # Another library in the program may use the same NAME, and the linker would pick one for both.
  string(MAKE_C_IDENTIFIER "kjit_embedded_${target}_${arg_NAME}" symbol)
  file(CONFIGURE OUTPUT ${dir}/${arg_NAME}.h @ONLY CONTENT [[
#pragma once
#include <kjit/embedded.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const kjit_file @arg_NAME@[] __asm__("@symbol@") __attribute__((visibility("hidden")));
#ifdef __cplusplus
}
#endif
]])
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${source} -DNAME=${arg_NAME} -DBASE=${base} "-DFILES=${files}"
            -P ${script}
    DEPENDS ${files} ${script}
    COMMENT "Embedding ${arg_NAME}"
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
  target_include_directories(${target} PRIVATE ${dir})
endfunction()

# kjit_add_bundle(<target> MANIFEST <file> OUTPUT <file> [TARGETS <target>...] [NO_SOURCE])
function(kjit_add_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_SOURCE" "MANIFEST;OUTPUT" "TARGETS")
  _kjit_check_arguments(kjit_add_bundle MANIFEST OUTPUT)
  if(NOT TARGET kjit::kcache)
    message(FATAL_ERROR "kjit_add_bundle: kcache is missing; install the kjit_kcache component")
  endif()
  get_filename_component(manifest "${arg_MANIFEST}" ABSOLUTE)
  get_filename_component(output "${arg_OUTPUT}" ABSOLUTE BASE_DIR ${CMAKE_CURRENT_BINARY_DIR})
  # It runs at every build, since only kcache knows which headers the kernels use.
  add_custom_target(
    ${target} ALL
    COMMAND ${CMAKE_COMMAND} -DKCACHE=$<TARGET_FILE:kjit::kcache> -DMANIFEST=${manifest}
            -DOUTPUT=${output} "-DTARGETS=${arg_TARGETS}" -DNO_SOURCE=${arg_NO_SOURCE}
            -DWORK=${CMAKE_CURRENT_BINARY_DIR}/kjit_bundles/${target}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kjit-bundle.cmake
    BYPRODUCTS ${output}
    COMMENT "Checking ${arg_OUTPUT}"
    VERBATIM)
endfunction()
