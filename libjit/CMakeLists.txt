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
              FILES ${shaping} ${kernel_headers})
add_custom_command(OUTPUT ${revision} APPEND DEPENDS ${reachable})

# GCC's demangler can be stopped part-way only through a function that just its static library has.
set(demangler ${CMAKE_CURRENT_BINARY_DIR}/cp-demangle.o)
add_custom_command(
  OUTPUT ${demangler}
  COMMAND ${CMAKE_AR} x ${static_cxx_library} cp-demangle.o
  COMMAND ${CMAKE_OBJCOPY} --localize-symbol=__cxa_demangle
          --weaken-symbol=__gcclibcxx_demangle_callback cp-demangle.o
  DEPENDS ${static_cxx_library}
  VERBATIM)
add_custom_target(kjit_demangler DEPENDS ${demangler})

# What the library and the workers share.
add_library(kjit_base OBJECT ${revision})
kjit_add_folders(kjit_base base os core formats vendor)
add_dependencies(kjit_base kjit_demangler)
target_include_directories(kjit_base PUBLIC include .)
target_link_libraries(kjit_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
# GCC finds overflows in fmt's buffers that are not there.
set_source_files_properties(core/log.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY COMPILE_OPTIONS
                            "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overflow>")

add_library(kjit STATIC $<TARGET_OBJECTS:kjit_base> ${demangler})
kjit_add_folders(kjit . actions producers cache frontends drivers drivers/gpu drivers/opencl engine
                 tuner c_api crypto remote remote/stores)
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
                      SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map KJIT_BESIDE_WORKERS ON)
if(NOT SKBUILD)  # A wheel has a copy for each link.
  set_target_properties(kjit_shared PROPERTIES VERSION ${PROJECT_VERSION})
endif()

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
set(own_sources frontends/worker/main.cpp frontends/worker/pch_mapping.cpp frontends/worker/pocl_passes.cpp)
add_library(kjit_worker_common STATIC ${embedded} ${demangler})
kjit_add_folders(kjit_worker_common frontends/compilers frontends/host_code frontends/worker
                 EXCEPT ${own_sources})
target_link_libraries(kjit_worker_common PUBLIC kjit_base)

# A worker exports its symbols, so that compilers call its file functions and not the C library's.
function(kjit_add_worker name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE kjit_worker_common)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${KJIT_WORKER_DIR}
                                           ENABLE_EXPORTS ON)
  add_dependencies(kjit ${name})
endfunction()

kjit_add_worker(kjit-worker ${own_sources})
set_property(GLOBAL APPEND PROPERTY KJIT_WORKERS kjit-worker)

if(TARGET kjit_llvm)
  kjit_add_worker(kjit-worker-spirv)
  kjit_add_folders(kjit-worker-spirv frontends/spirv)
  target_link_libraries(kjit-worker-spirv PRIVATE kjit_llvm)
endif()

add_subdirectory(interposer)
add_subdirectory(run)
