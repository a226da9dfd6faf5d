# Makes the bundle OUTPUT from MANIFEST with KCACHE, in the folder WORK, unless it is up to date.

# The builder's own settings must not keep a kernel out of the bundle.
foreach(setting BUNDLES CACHE_MAX_SIZE COMPILE IMMUTABLE_DIRS MEMORY_ONLY)
  unset(ENV{KJIT_${setting}})
endforeach()
set(ENV{KJIT_CACHE_DIR} "${WORK}/cache")
list(TRANSFORM TARGETS PREPEND --target=)
set(export export "${OUTPUT}")
if(NO_SOURCE)
  list(APPEND export --no-source)
endif()

# `verify` finds a kernel that is missing or out of date, and the stamp one that is no longer wanted.
file(SHA256 "${MANIFEST}" manifest_hash)
file(TIMESTAMP "${KCACHE}" kcache_time UTC)
string(SHA256 stamp "${manifest_hash} ${kcache_time} ${TARGETS} ${export}")
if(EXISTS "${WORK}/${stamp}")
  execute_process(COMMAND "${KCACHE}" verify "${OUTPUT}" --against "${MANIFEST}" ${TARGETS}
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    return()
  endif()
endif()

file(REMOVE_RECURSE "${WORK}")
cmake_path(GET OUTPUT PARENT_PATH output_dir)
file(MAKE_DIRECTORY "${WORK}" "${output_dir}")
execute_process(COMMAND "${KCACHE}" prewarm "${MANIFEST}" ${TARGETS} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${KCACHE}" ${export} COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE "${WORK}/cache")
file(TOUCH "${WORK}/${stamp}")
