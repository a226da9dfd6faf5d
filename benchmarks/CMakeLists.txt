find_package(benchmark REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kjit-bench ${sources} ${PROJECT_SOURCE_DIR}/tests/support/paths.cpp
                          ${PROJECT_SOURCE_DIR}/tests/support/synthetic.cpp)
target_include_directories(kjit-bench PRIVATE ${PROJECT_SOURCE_DIR}/libjit ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(kjit-bench PRIVATE kjit kjit_test_servers benchmark::benchmark ${KJIT_SQLITE})
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
  target_compile_options(kjit-bench PRIVATE -Wno-c2y-extensions)  # Google Benchmark uses __COUNTER__.
endif()
set_source_files_properties(${PROJECT_SOURCE_DIR}/tests/support/paths.cpp PROPERTIES
                            COMPILE_DEFINITIONS KJIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(kjit-bench-cublas cublas/main.cpp)
target_link_libraries(kjit-bench-cublas PRIVATE kjit nvidia_libraries)
get_property(is_missing TARGET kjit-nvidia-libraries PROPERTY EXCLUDE_FROM_ALL)
set_target_properties(kjit-bench-cublas PROPERTIES EXCLUDE_FROM_ALL "${is_missing}")
