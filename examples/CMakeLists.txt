add_executable(kjit-demo demo.cpp)
target_link_libraries(kjit-demo PRIVATE kjit::kjit)

add_executable(kjit-kmeans kmeans.cpp)
target_link_libraries(kjit-kmeans PRIVATE kjit::kjit)
