set(targets texts.cpp records.cpp binaries.cpp)
set(libjit ${PROJECT_SOURCE_DIR}/libjit)

if(NOT KJIT_LIBFUZZER)
  # Every build runs the targets on their seeds. The entry point is here for clang-tidy.
  add_executable(kjit-fuzz-seeds seeds.cpp entry_point.cpp ${targets})
  target_include_directories(kjit-fuzz-seeds PRIVATE ${libjit})
  target_link_libraries(kjit-fuzz-seeds PRIVATE kjit)
  add_test(NAME Fuzz.Seeds COMMAND kjit-fuzz-seeds)
  return()
endif()

# For scripts/fuzz: only the parsers, and what they call.
file(GLOB parsers CONFIGURE_DEPENDS ${libjit}/base/*.cpp ${libjit}/formats/*.cpp ${libjit}/core/*.cpp)
list(FILTER parsers EXCLUDE REGEX "/(counters|embedded|interrupt|log).cpp$")
foreach(name cache/entry drivers/device_name frontends/diagnostics remote/stores/url tuner/record
             tuner/variant os/descriptor os/environment os/files os/fork)
  list(APPEND parsers ${libjit}/${name}.cpp)
endforeach()
add_executable(kjit-fuzz entry_point.cpp ${targets} ${parsers})
target_include_directories(kjit-fuzz PRIVATE ${libjit} ${libjit}/include)
target_compile_definitions(kjit-fuzz PRIVATE _GLIBCXX_ASSERTIONS)
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(kjit-fuzz PRIVATE -O1 -gline-tables-only -w ${sanitizers})
target_link_options(kjit-fuzz PRIVATE ${sanitizers})
