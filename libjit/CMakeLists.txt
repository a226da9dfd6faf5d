function(kjit_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS frontends/headers/*)
file(GLOB shaping CONFIGURE_DEPENDS frontends/worker/* frontends/spirv/* frontends/jobs.cpp
     frontends/protocol.h formats/* core/dtypes.cpp core/source_text.cpp include/kjit/version.h)
set(revision ${CMAKE_CURRENT_BINARY_DIR}/revision.cpp)
kjit_generate(${revision} revision FILES ${shaping} ${kernel_headers})

# What the library and the workers share.
kjit_sources(sources core os formats vendor)
add_library(kjit_base OBJECT ${sources} ${revision})
target_include_directories(kjit_base PUBLIC include .)
target_link_libraries(kjit_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(core/log.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)

kjit_sources(sources cache frontends drivers drivers/gpu drivers/opencl engine tuner)
add_library(kjit STATIC ${sources} $<TARGET_OBJECTS:kjit_base>)
add_library(kjit::kjit ALIAS kjit)
target_compile_features(kjit INTERFACE cxx_std_17)
target_include_directories(kjit PUBLIC include PRIVATE .)
target_link_libraries(kjit PRIVATE ${KJIT_SQLITE} ${KJIT_ZSTD} Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(frontends/worker_program.cpp PROPERTIES COMPILE_DEFINITIONS
                            KJIT_BUILT_WORKER_DIR="${KJIT_WORKER_DIR}")

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
kjit_generate(${embedded} embed BASE ${CMAKE_CURRENT_SOURCE_DIR}/frontends/headers
              HEADER frontends/worker/embedded.h FUNCTION kjit::frontends::embedded_headers
              FILES ${kernel_headers} ${KJIT_OPENCL_BASE_HEADER})
kjit_sources(sources frontends/worker)
list(FILTER sources EXCLUDE REGEX "/(main|pch_mapping).cpp$")
add_library(kjit_worker_common STATIC ${sources} ${embedded})
target_link_libraries(kjit_worker_common PUBLIC kjit_base)

# A worker exports its symbols, so that compilers call its file functions and not the C library's.
function(kjit_add_worker name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE kjit_worker_common)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${KJIT_WORKER_DIR}
                                           ENABLE_EXPORTS ON)
  add_dependencies(kjit ${name})
endfunction()

kjit_add_worker(kjit-worker frontends/worker/main.cpp frontends/worker/pch_mapping.cpp)

if(KJIT_SPIRV)
  kjit_sources(sources frontends/spirv)
  kjit_add_worker(kjit-worker-spirv ${sources})
  target_include_directories(kjit-worker-spirv SYSTEM PRIVATE ${KJIT_LLVM_INCLUDE}
                                                              ${KJIT_CLANG_INCLUDE})
  target_link_libraries(kjit-worker-spirv PRIVATE ${KJIT_CLANG} ${KJIT_TRANSLATOR} ${KJIT_LLVM})
endif()
