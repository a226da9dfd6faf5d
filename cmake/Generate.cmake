# Generates `output` by running cmake/scripts/<script>.cmake on `files`, whenever one changes.
function(kjit_generate output script)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "BASE;HEADER;FUNCTION" "FILES")
  set(program ${PROJECT_SOURCE_DIR}/cmake/scripts/${script}.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DBASE=${arg_BASE} -DHEADER=${arg_HEADER}
            -DFUNCTION=${arg_FUNCTION} "-DFILES=${arg_FILES}" -P ${program}
    DEPENDS ${arg_FILES} ${program}
    VERBATIM)
endfunction()
