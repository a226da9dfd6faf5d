# The benchmarks use these too.
add_library(kjit_test_servers STATIC relay.cpp servers.cpp)
target_include_directories(kjit_test_servers PUBLIC . .. ${PROJECT_SOURCE_DIR}/libjit)
target_link_libraries(kjit_test_servers PUBLIC kjit)

add_executable(kjit-remote-tests cluster.cpp)
kjit_add_folders(kjit-remote-tests . MATCHING *_test.cpp)
target_link_libraries(kjit-remote-tests PRIVATE kjit_test_servers kjit_test_support)
add_dependencies(kjit-remote-tests kcache)

# One process runs all the tests of a store, so that its server starts once.
function(kjit_remote_test name filter)
  add_test(NAME Remote.${name} COMMAND kjit-remote-tests --gtest_filter=${filter})
  set_tests_properties(Remote.${name} PROPERTIES TIMEOUT 900)
endfunction()

set(stores redis rediss file)
# scripts/install-test-deps makes sure that CI has these.
if(EXISTS ${KJIT_DEV_DIR}/servers/usr/sbin/nginx OR DEFINED ENV{CI})
  list(APPEND stores http https)
else()
  set(left_out :*WebServer:*PastTheServersLimit*:*Certificates*:*OfAnotherKind:*ExitWaits*:*NetworkStoreNeedsAKey*)
endif()
if(EXISTS ${KJIT_DEV_DIR}/stores OR DEFINED ENV{CI})
  list(APPEND stores s3 valkey)
endif()
foreach(store IN LISTS stores)
  kjit_remote_test(${store} "*/${store}")
endforeach()
kjit_remote_test(Leases "Leases.*")
kjit_remote_test(Faults "Faults.*-${left_out}")
kjit_remote_test(Settings "-*/*:Leases.*:Faults.*${left_out}")

# These drive whole processes. The `check_` files beside them are scripts/test-fleet's.
if(KJIT_PYTHON)
  set(suites keys ranks redis)
  if(s3 IN_LIST stores)
    list(APPEND suites s3)
  endif()
  foreach(suite IN LISTS suites)
    add_test(NAME Remote.test_${suite}.py WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
             COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider test_${suite}.py)
    set_tests_properties(
      Remote.test_${suite}.py PROPERTIES TIMEOUT 900 COST 60
      ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};TEST_DEV_DIR=${KJIT_DEV_DIR}"
      ENVIRONMENT_MODIFICATION
      PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python:${KJIT_DEV_DIR}/python-tests:${KJIT_DEV_DIR}/botocore)
  endforeach()
endif()
