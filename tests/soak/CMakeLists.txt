add_executable(kjit-soak main.cpp usage.cpp work.cpp)
target_link_libraries(kjit-soak PRIVATE kjit_test_support)
add_test(NAME Soak.Briefly COMMAND kjit-soak 4s)
set_tests_properties(Soak.Briefly PROPERTIES TIMEOUT 600)
