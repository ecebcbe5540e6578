function(samegrind_warnings target)
  # Designated initialisers leave fields out on purpose.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wformat=2 -Wundef
    -Wno-missing-field-initializers
    $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast -Wnon-virtual-dtor -Woverloaded-virtual>
    $<$<BOOL:${SAMEGRIND_WERROR}>:-Werror>)
endfunction()

# The optimiser is most of the compiler's time, so a folder gets only as much of it as pays:
#   HOT    loops over every line of a profile or of DWARF     the build type's
#   WARM   loops over every address, function or finding      -O1 in a Release build
#   COLD   does a little for each run or command              none
function(samegrind_optimisation target heat)
  if(heat STREQUAL "WARM")
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  elseif(heat STREQUAL "COLD")
    # Ubuntu's default for this macro warns without optimisation.
    target_compile_options(${target} PRIVATE -O0 -U_FORTIFY_SOURCE)
  endif()
endfunction()

# The library headers that nearly every folder includes, parsed once with the optimiser and once
# without.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/empty.cpp" CONTENT "")
foreach(heat WARM COLD)
  add_library(sg_headers_${heat} OBJECT EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/generated/empty.cpp")
  target_link_libraries(sg_headers_${heat} PRIVATE fmt::fmt)
  samegrind_warnings(sg_headers_${heat})
  samegrind_optimisation(sg_headers_${heat} ${heat})
  target_precompile_headers(sg_headers_${heat} PRIVATE
    <algorithm> <array> <atomic> <chrono> <deque> <functional> <map> <memory> <mutex> <optional> <set>
    <span> <string> <unordered_map> <vector> <fmt/format.h>)
endforeach()

# The library sg_<folder>, with `_` for `/`, from the sources of src/<folder>. USES names other folders; LINKS names
# outside libraries, which stay private to this one.
function(samegrind_folder path heat)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "USES;LINKS")
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${path}/*.cpp")
  string(REPLACE "/" "_" folder ${path})
  list(TRANSFORM ARG_USES REPLACE "/" "_")
  list(FILTER sources EXCLUDE REGEX "/main[.]cpp$")
  list(TRANSFORM ARG_USES PREPEND sg_)
  add_library(sg_${folder} STATIC ${sources})
  target_include_directories(sg_${folder} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(sg_${folder} PUBLIC ${ARG_USES} PRIVATE fmt::fmt ${ARG_LINKS})
  samegrind_warnings(sg_${folder})
  samegrind_optimisation(sg_${folder} ${heat})
  if(NOT heat STREQUAL "COLD")
    set_property(GLOBAL APPEND PROPERTY samegrind_optimised $<TARGET_OBJECTS:sg_${folder}>)
  endif()
  # The `debug` preset goes without, and so finds a missing #include. So do the few hot folders: gcc
  # crashes on a header that was precompiled at another level of optimisation.
  if(CMAKE_UNITY_BUILD AND NOT heat STREQUAL "HOT")
    target_precompile_headers(sg_${folder} REUSE_FROM sg_headers_${heat})
  endif()
endfunction()
