# Writes OUTPUT, which defines the frontend revision: a hash of FILES. It is part of every
# toolchain's identity, so no change to what workers make can be served from an older cache.
set(hashes "")
foreach(path IN LISTS FILES)
  file(SHA256 ${path} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 revision "${hashes}")
file(WRITE ${OUTPUT} "namespace kjit::frontends {\n"
                     "extern const char* const revision = \"${revision}\";\n}\n")
