# Writes OUTPUT, which defines the workers' revision. It is part of every toolchain's identity, so no
# change to what workers make can be served from an older cache.
#
# It is a hash of the names and texts of FILES, of the headers under BASE that they include, of the
# source file beside each such header, and so on. os/ only moves bytes, and is left out. So are the
# public headers, whose stored numbers never change; an entry that reads the version records that.
cmake_minimum_required(VERSION 3.25)

set(pending ${FILES})
set(seen ${FILES})
set(hashes "")
while(pending)
  list(POP_FRONT pending path)
  cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${BASE} OUTPUT_VARIABLE name)
  file(SHA256 ${path} hash)
  list(APPEND hashes "${name} ${hash}")

  file(STRINGS ${path} lines REGEX "^#include \"[a-z_/]+\\.h\"$")
  list(FILTER lines EXCLUDE REGEX "\"os/")
  list(TRANSFORM lines REPLACE "^#include \"(.*)\\.h\"$" "${BASE}/\\1")
  foreach(stem IN LISTS lines)
    foreach(next ${stem}.h ${stem}.cpp)
      if(EXISTS ${next} AND NOT next IN_LIST seen)
        list(APPEND seen ${next})
        list(APPEND pending ${next})
      endif()
    endforeach()
  endforeach()
endwhile()

list(SORT hashes)
string(SHA256 revision "${hashes}")
list(JOIN hashes "\n// " listing)
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
// @listing@
namespace kjit::frontends {
extern const char* const revision = "@revision@";
}
]])
