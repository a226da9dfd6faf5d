# What kcache and the hooks share. Programs that link kjit have no use for it.
add_library(kjit_run STATIC)
kjit_add_folders(kjit_run . ../insight ../producers/verbatim)
target_include_directories(kjit_run PUBLIC ..)
target_link_libraries(kjit_run PUBLIC kjit)

# The interposer loads this into programs that may have an older C++ library, or another kjit.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/hooks/exports.map)
file(GLOB sources CONFIGURE_DEPENDS hooks/*.cpp)
add_library(kjit-run MODULE ${sources})
target_link_libraries(kjit-run PRIVATE kjit_run)
target_link_options(kjit-run PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:-z,nodelete,--gc-sections,--version-script=${exports})
set_target_properties(kjit-run PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KJIT_WORKER_DIR}
                                          LINK_DEPENDS ${exports} KJIT_BESIDE_WORKERS ON)
set_property(GLOBAL APPEND PROPERTY KJIT_WORKERS kjit-run)

file(GLOB_RECURSE adapters RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS python/*.py)
foreach(file IN LISTS adapters)
  configure_file(${file} ${KJIT_WORKER_DIR}/${file} COPYONLY)
endforeach()
