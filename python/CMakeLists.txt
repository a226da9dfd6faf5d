find_package(nanobind CONFIG REQUIRED HINTS $ENV{KJIT_DEV_DIR}/python/nanobind/cmake)

# The package is put together here, so that it can be imported from the build tree too.
set(package ${CMAKE_CURRENT_BINARY_DIR}/kjit)
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()
nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE ${abi})
kjit_add_folders(_core bindings)
target_link_libraries(_core PRIVATE kjit)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} KJIT_BESIDE_WORKERS ON)
nanobind_add_stub(kjit_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package}
                  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt INCLUDE_PRIVATE DEPENDS _core)

file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${PROJECT_BINARY_DIR}/libexec ${package}/libexec SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS kjit/*.py kjit/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

install(TARGETS _core LIBRARY DESTINATION . COMPONENT kjit_python EXCLUDE_FROM_ALL)
install(FILES ${package}/_core.pyi DESTINATION . COMPONENT kjit_python EXCLUDE_FROM_ALL)
