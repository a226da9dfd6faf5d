# Plain C, since these enter other people's processes. They are installed among the workers.
add_compile_definitions(_GNU_SOURCE)

add_library(kjit-interposer MODULE auditor.c elf_object.c hooks.c)
add_library(kjit-tracer MODULE tracer.c)
add_executable(kjit-probe probe.c)

foreach(target kjit-interposer kjit-tracer kjit-probe)
  # A sanitizer's runtime would have to be in the program first.
  target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KJIT_WORKER_DIR}
                                             RUNTIME_OUTPUT_DIRECTORY ${KJIT_WORKER_DIR})
  set_property(GLOBAL APPEND PROPERTY KJIT_WORKERS ${target})
endforeach()
