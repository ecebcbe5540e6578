function(samegrind_warnings target)
  # Designated initialisers leave fields out on purpose.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wformat=2 -Wundef
    -Wno-missing-field-initializers
    $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast -Wnon-virtual-dtor -Woverloaded-virtual>
    $<$<BOOL:${SAMEGRIND_WERROR}>:-Werror>)
endfunction()

# The library sg_<folder>, from the sources of src/<folder>. USES names other folders; LINKS names
# outside libraries, which stay private to this one.
function(samegrind_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES;LINKS")
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main[.]cpp$")
  list(TRANSFORM ARG_USES PREPEND sg_)
  add_library(sg_${folder} STATIC ${sources})
  target_include_directories(sg_${folder} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(sg_${folder} PUBLIC ${ARG_USES} PRIVATE fmt::fmt ${ARG_LINKS})
  samegrind_warnings(sg_${folder})
endfunction()
