file(GLOB kernels CONFIGURE_DEPENDS kernels/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_files.cpp)
kjit_generate(${embedded} embed BASE ${CMAKE_CURRENT_SOURCE_DIR}/kernels
              HEADER launch/kernel_files.h FUNCTION kjit::runtime::kernel_files FILES ${kernels})

# It is part of the one library, but sees only libjit's public headers.
add_library(kjit_runtime OBJECT ${embedded})
kjit_add_folders(kjit_runtime . core expression launch linear memory operations prewarm)
target_include_directories(kjit_runtime PRIVATE . include ${PROJECT_SOURCE_DIR}/libjit/include)
target_sources(kjit PRIVATE $<TARGET_OBJECTS:kjit_runtime>)
target_include_directories(kjit PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
