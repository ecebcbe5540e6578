function(samegrind_warnings target)
  # Designated initialisers leave fields out on purpose.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wformat=2 -Wundef
    -Wno-missing-field-initializers
    $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast -Wnon-virtual-dtor -Woverloaded-virtual>
    $<$<BOOL:${SAMEGRIND_WERROR}>:-Werror>)
endfunction()

# The library headers that nearly every folder includes, parsed once.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/empty.cpp" CONTENT "")
add_library(sg_headers OBJECT "${PROJECT_BINARY_DIR}/generated/empty.cpp")
target_link_libraries(sg_headers PRIVATE fmt::fmt)
samegrind_warnings(sg_headers)
target_precompile_headers(sg_headers PRIVATE
  <algorithm> <array> <atomic> <chrono> <deque> <functional> <map> <memory> <mutex> <optional> <set>
  <span> <string> <unordered_map> <vector> <fmt/format.h>)

# The library sg_<folder>, from the sources of src/<folder>. USES names other folders; LINKS names
# outside libraries, which stay private to this one.
#
# Only a HOT folder, whose loops go through every line of a profile or of DWARF, is worth the
# compiler's time at full optimisation. A COLD one runs once a command, and gets none.
function(samegrind_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "HOT;COLD" "" "USES;LINKS")
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main[.]cpp$")
  list(TRANSFORM ARG_USES PREPEND sg_)
  add_library(sg_${folder} STATIC ${sources})
  target_include_directories(sg_${folder} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(sg_${folder} PUBLIC ${ARG_USES} PRIVATE fmt::fmt ${ARG_LINKS})
  samegrind_warnings(sg_${folder})
  if(ARG_COLD)
    # Ubuntu's default for this macro warns without optimisation.
    target_compile_options(sg_${folder} PRIVATE -O0 -U_FORTIFY_SOURCE)
    return()
  endif()
  if(NOT ARG_HOT)
    target_compile_options(sg_${folder} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  # The `debug` preset goes without, and so finds a missing #include.
  if(CMAKE_UNITY_BUILD)
    target_precompile_headers(sg_${folder} REUSE_FROM sg_headers)
  endif()
endfunction()
