# What is installed, in five components, and the archive that CPack makes of them.
include(CMakePackageConfigHelpers)

get_property(workers GLOBAL PROPERTY KJIT_WORKERS)
set(KJIT_SPIRV_COMPONENT kjit_workers CACHE STRING "The install component of the SPIR-V worker")
mark_as_advanced(KJIT_SPIRV_COMPONENT)
install(TARGETS ${workers} COMPONENT kjit_workers DESTINATION ${KJIT_INSTALL_WORKERS})
if(TARGET kjit-worker-spirv)
  set_target_properties(kjit-worker-spirv PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS kjit-worker-spirv COMPONENT ${KJIT_SPIRV_COMPONENT} DESTINATION ${KJIT_INSTALL_WORKERS})
endif()
install(DIRECTORY libjit/run/python COMPONENT kjit_workers DESTINATION ${KJIT_INSTALL_WORKERS}
        FILES_MATCHING PATTERN *.py)
install(TARGETS kcache EXPORT kjit_kcache COMPONENT kjit_kcache)
install(TARGETS kjit_shared EXPORT kjit COMPONENT kjit_library
        LIBRARY COMPONENT kjit_library NAMELINK_COMPONENT kjit_development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# kcache writes its own man page and completions, if it can run here.
function(kjit_install_help file destination)
  set(output ${PROJECT_BINARY_DIR}/help/${file})
  add_custom_command(OUTPUT ${output} COMMAND kcache ${ARGN} > ${output} DEPENDS kcache VERBATIM)
  target_sources(kjit_help PRIVATE ${output})
  install(FILES ${output} COMPONENT kjit_help DESTINATION ${destination})
endfunction()
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/help)
  add_custom_target(kjit_help ALL)
  kjit_install_help(kcache.1 ${CMAKE_INSTALL_MANDIR}/man1 man)
  kjit_install_help(kcache ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
  kjit_install_help(_kcache ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completion zsh)
  kjit_install_help(kcache.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME kjit_development)
install(DIRECTORY libjit/include/kjit runtime/include/kjit TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kjit)
set(made ${PROJECT_BINARY_DIR}/package)
install(EXPORT kjit NAMESPACE kjit:: FILE kjit-targets.cmake DESTINATION ${package_dir})
install(EXPORT kjit_kcache NAMESPACE kjit:: FILE kjit-kcache.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/package/kjit-config.cmake.in ${made}/kjit-config.cmake
                              INSTALL_DESTINATION ${package_dir}
                              PATH_VARS KJIT_INSTALL_WORKERS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(${made}/kjit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${made}/kjit-config.cmake ${made}/kjit-config-version.cmake DESTINATION ${package_dir})
install(DIRECTORY cmake/package/ DESTINATION ${package_dir} FILES_MATCHING PATTERN *.cmake)

# Its paths start from its own folder, so that the tree can move.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(kjit_install_pkg_config name libs)
  configure_file(cmake/package/kjit.pc.in ${made}/${name}.pc @ONLY)
  install(FILES ${made}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
kjit_install_pkg_config(kjit "-L\${libdir} -lkjit")

# A wheel is used with compilers older than its own, whose C++ library this would not link with.
if(NOT SKBUILD)
  install(TARGETS kjit EXPORT kjit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  kjit_install_pkg_config(kjit-static "-L\${libdir} -l:libkjit.a -lsqlite3 -lzstd -lstdc++ -lm -ldl -pthread")
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME kjit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_GENERATOR "")
  include(CPack)
endif()
