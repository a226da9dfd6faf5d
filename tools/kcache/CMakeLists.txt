add_executable(kcache manifest_file.cpp)  # Apart, since it compiles the TOML parser.
kjit_add_folders(kcache . EXCEPT manifest_file.cpp)
target_link_libraries(kcache PRIVATE kjit_run)
target_include_directories(kcache PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
# As a compiler's launcher it starts for every file, and loading these would be a fifth of a hit.
target_link_options(kcache PRIVATE -static-libstdc++ -static-libgcc)
add_dependencies(kcache kjit-interposer kjit-probe kjit-run kjit-tracer)
set_target_properties(kcache PROPERTIES KJIT_BESIDE_WORKERS ON)
add_executable(kjit::kcache ALIAS kcache)
