file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kcache ${sources})
target_link_libraries(kcache PRIVATE kjit_run)
# As a compiler's launcher it starts for every file, and loading these would be a fifth of a hit.
target_link_options(kcache PRIVATE -static-libstdc++ -static-libgcc)
add_dependencies(kcache kjit-interposer kjit-probe kjit-run kjit-tracer)
set_target_properties(kcache PROPERTIES KJIT_BESIDE_WORKERS ON)
add_executable(kjit::kcache ALIAS kcache)
