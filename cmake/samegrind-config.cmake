# For `find_package(samegrind)`, or to be included from a checkout. docs/reference/ci.md describes it.
#
#   samegrind_add_test(NAME <name> [SUITE <file> | COMMAND <target or program> <argument>...]
#                      [DEFINE <name=value>...] [OPTIONS <option>...] [DEPENDS <target>...])
include_guard(GLOBAL)

# An installation, then a checkout's build.
find_program(SAMEGRIND_EXECUTABLE samegrind
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../build")
if(NOT SAMEGRIND_EXECUTABLE)
  set(samegrind_FOUND FALSE)
  set(samegrind_NOT_FOUND_MESSAGE "The program samegrind was not found; set SAMEGRIND_EXECUTABLE.")
endif()

function(samegrind_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "NAME;SUITE" "COMMAND;DEFINE;OPTIONS;DEPENDS")
  # A list would split the one and drop the other, and the test would run another command.
  math(EXPR last "${ARGC} - 1")
  foreach(i RANGE ${last})
    if("${ARGV${i}}" MATCHES ";" OR "${ARGV${i}}" STREQUAL "")
      message(FATAL_ERROR "samegrind_add_test: an argument is empty or has a `;`; put it in a suite")
    endif()
  endforeach()
  if("COMMAND" IN_LIST ARG_KEYWORDS_MISSING_VALUES OR "SUITE" IN_LIST ARG_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "samegrind_add_test: COMMAND or SUITE has no value")
  elseif(NOT SAMEGRIND_EXECUTABLE)
    message(FATAL_ERROR "samegrind_add_test: samegrind was not found; set SAMEGRIND_EXECUTABLE")
  elseif(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "samegrind_add_test: unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED ARG_NAME)
    message(FATAL_ERROR "samegrind_add_test needs a NAME")
  elseif(DEFINED ARG_SUITE AND DEFINED ARG_COMMAND)
    message(FATAL_ERROR "samegrind_add_test takes a SUITE or a COMMAND, not both")
  endif()

  string(REGEX REPLACE "[^A-Za-z0-9_.+-]" "_" plain_name "${ARG_NAME}")
  set(command "${SAMEGRIND_EXECUTABLE}" run
    --out "${CMAKE_CURRENT_BINARY_DIR}/samegrind-out/${plain_name}" ${ARG_OPTIONS})
  foreach(define IN LISTS ARG_DEFINE)
    list(APPEND command --define "${define}")
  endforeach()

  if(DEFINED ARG_COMMAND)
    list(POP_FRONT ARG_COMMAND program)
    if(TARGET "${program}")
      set(program "$<TARGET_FILE:${program}>")
    endif()
    list(APPEND command -- "${program}" ${ARG_COMMAND})
  else()
    if(NOT DEFINED ARG_SUITE)
      set(ARG_SUITE samegrind.yaml)
    endif()
    get_filename_component(suite "${ARG_SUITE}" ABSOLUTE)
    if(NOT EXISTS "${suite}")
      message(FATAL_ERROR "samegrind_add_test: ${suite} does not exist; `samegrind init` writes one")
    endif()
    list(APPEND command "${suite}")
    add_custom_target(${plain_name}-update COMMAND ${command} --update
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" USES_TERMINAL VERBATIM)
    if(DEFINED ARG_DEPENDS)
      add_dependencies(${plain_name}-update ${ARG_DEPENDS})
    endif()
  endif()

  # Reports give paths from the working folder. samegrind uses every core by itself.
  add_test(NAME "${ARG_NAME}" COMMAND ${command} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties("${ARG_NAME}" PROPERTIES LABELS samegrind RUN_SERIAL TRUE)
endfunction()
