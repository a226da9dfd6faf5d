file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kcache ${sources})
target_link_libraries(kcache PRIVATE kjit)
