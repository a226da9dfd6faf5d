# A folder for each release, with programs that were written against it. docs/compatibility.md
# says what may change in them.
enable_language(C)

foreach(release IN ITEMS 0.1 0.2)
  file(GLOB sources CONFIGURE_DEPENDS ${release}/*.cpp)
  add_executable(kjit-${release}-cxx ${sources})
  target_link_libraries(kjit-${release}-cxx PRIVATE kjit::shared GTest::gtest_main)
  target_compile_options(kjit-${release}-cxx PRIVATE -O0)

  # This one sees only its own release's headers, as a program that was never rebuilt.
  add_executable(kjit-${release}-c ${release}/program.c)
  target_include_directories(kjit-${release}-c BEFORE PRIVATE ${release}/include)
  target_link_libraries(kjit-${release}-c PRIVATE kjit::shared)
  set_target_properties(kjit-${release}-c PROPERTIES C_STANDARD 99)

  # A release's commands come with its first new flag, and its stored files when it is recorded.
  set(parts Programs)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${release}/commands.sh)
    list(APPEND parts Commands)
  endif()
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${release}/stored)
    list(APPEND parts Stored)
  endif()
  foreach(part IN LISTS parts)
    set(test Compatibility.${part}/${release})
    add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${part} ${PROJECT_BINARY_DIR} ${release})
    set_tests_properties(${test} PROPERTIES TIMEOUT 1200 COST 80)
  endforeach()
endforeach()
add_test(NAME Compatibility.Coverage COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check Coverage ${PROJECT_BINARY_DIR})
