function(kjit_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS frontends/headers/*)

# The workers, and the host's code that writes their jobs and reads their replies.
file(GLOB shaping CONFIGURE_DEPENDS frontends/compilers/*.cpp frontends/worker/*.cpp
     frontends/spirv/*.cpp formats/*.cpp interposer/tracer.c)
foreach(name core/specialization frontends/diagnostics frontends/jobs frontends/own_names
             frontends/worker_environment)
  list(APPEND shaping ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp)
endforeach()
file(GLOB reachable CONFIGURE_DEPENDS base/* core/* formats/* frontends/*.* frontends/*/*.* vendor/*)
set(revision ${CMAKE_CURRENT_BINARY_DIR}/revision.cpp)
kjit_generate(${revision} revision BASE ${CMAKE_CURRENT_SOURCE_DIR}
              FILES ${shaping} ${kernel_headers} ${KJIT_OPENCL_BASE_HEADER})
add_custom_command(OUTPUT ${revision} APPEND DEPENDS ${reachable})

# GCC's demangler can be stopped part-way only through a function that just its static library has.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libsupc++.a
                OUTPUT_VARIABLE support_library OUTPUT_STRIP_TRAILING_WHITESPACE)
set(demangler ${CMAKE_CURRENT_BINARY_DIR}/cp-demangle.o)
add_custom_command(
  OUTPUT ${demangler}
  COMMAND ${CMAKE_AR} x ${support_library} cp-demangle.o
  COMMAND ${CMAKE_OBJCOPY} --localize-symbol=__cxa_demangle
          --weaken-symbol=__gcclibcxx_demangle_callback cp-demangle.o
  DEPENDS ${support_library}
  VERBATIM)
add_custom_target(kjit_demangler DEPENDS ${demangler})

# What the library and the workers share.
kjit_sources(sources base os core formats vendor)
add_library(kjit_base OBJECT ${sources} ${revision})
add_dependencies(kjit_base kjit_demangler)
target_include_directories(kjit_base PUBLIC include .)
target_link_libraries(kjit_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(core/log.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)

kjit_sources(sources . actions producers cache frontends drivers drivers/gpu drivers/opencl engine
             tuner c_api remote remote/stores)
add_library(kjit STATIC ${sources} $<TARGET_OBJECTS:kjit_base> ${demangler})
target_compile_features(kjit INTERFACE cxx_std_17)
target_include_directories(kjit PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(kjit PRIVATE $<BUILD_INTERFACE:${KJIT_SQLITE}> $<INSTALL_INTERFACE:sqlite3>
                      $<BUILD_INTERFACE:${KJIT_ZSTD}> $<INSTALL_INTERFACE:zstd>
                      Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(kjit kjit_demangler)
set_target_properties(kjit PROPERTIES EXPORT_NAME static)
_kjit_tell_workers(kjit ${KJIT_WORKER_DIR})
foreach(dir BIN LIB)
  file(RELATIVE_PATH path ${CMAKE_INSTALL_FULL_${dir}DIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/kjit)
  set_property(SOURCE frontends/worker_program.cpp APPEND PROPERTY COMPILE_DEFINITIONS
               KJIT_WORKERS_FROM_${dir}="${path}")
endforeach()

# The same objects. It is never unloaded, because it leaves threads and fork handlers behind.
add_library(kjit_shared SHARED exports.map)
target_link_libraries(kjit_shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,kjit>)
target_link_options(kjit_shared PRIVATE LINKER:-z,nodelete,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_features(kjit_shared INTERFACE cxx_std_17)
target_include_directories(kjit_shared INTERFACE
                           $<BUILD_INTERFACE:$<TARGET_PROPERTY:kjit,INTERFACE_INCLUDE_DIRECTORIES>>)
set_target_properties(kjit_shared PROPERTIES OUTPUT_NAME kjit EXPORT_NAME shared LINKER_LANGUAGE CXX
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map KJIT_BESIDE_WORKERS ON)

add_library(kjit::static ALIAS kjit)
add_library(kjit::shared ALIAS kjit_shared)
if(BUILD_SHARED_LIBS)
  add_library(kjit::kjit ALIAS kjit_shared)
else()
  add_library(kjit::kjit ALIAS kjit)
endif()

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
kjit_generate(${embedded} embed BASE ${CMAKE_CURRENT_SOURCE_DIR}/frontends/headers
              HEADER frontends/worker/embedded.h FUNCTION kjit::frontends::embedded_headers
              FILES ${kernel_headers} ${KJIT_OPENCL_BASE_HEADER})
kjit_sources(sources frontends/compilers frontends/worker)
list(FILTER sources EXCLUDE REGEX "/(main|pch_mapping).cpp$")
add_library(kjit_worker_common STATIC ${sources} ${embedded} ${demangler})
target_link_libraries(kjit_worker_common PUBLIC kjit_base)

# A worker exports its symbols, so that compilers call its file functions and not the C library's.
function(kjit_add_worker name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE kjit_worker_common)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${KJIT_WORKER_DIR}
                                           ENABLE_EXPORTS ON)
  add_dependencies(kjit ${name})
  set_property(GLOBAL APPEND PROPERTY KJIT_WORKERS ${name})
endfunction()

kjit_add_worker(kjit-worker frontends/worker/main.cpp frontends/worker/pch_mapping.cpp)

if(KJIT_SPIRV)
  kjit_sources(sources frontends/spirv)
  kjit_add_worker(kjit-worker-spirv ${sources})
  target_include_directories(kjit-worker-spirv SYSTEM PRIVATE ${KJIT_LLVM_INCLUDE}
                                                              ${KJIT_CLANG_INCLUDE})
  target_link_libraries(kjit-worker-spirv PRIVATE ${KJIT_CLANG} ${KJIT_TRANSLATOR} ${KJIT_LLVM})
endif()

add_subdirectory(interposer)
add_subdirectory(run)
