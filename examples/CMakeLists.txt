add_executable(kjit-demo demo.cpp)
target_link_libraries(kjit-demo PRIVATE kjit::kjit)
