# The programs of configs/matrix.yaml. Their golden files hold for gcc and clang alike because the
# sources fix their own inlining, and these flags replace those of the build type.
set(CMAKE_C_FLAGS "")
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_C_FLAGS_${build_type} "")
set(CMAKE_UNITY_BUILD OFF)
find_package(Threads REQUIRED)

foreach(name inline-crossfile inline-samefile strings threads)
  string(REPLACE "-" "_" source "${name}.c")
  add_executable(${name} ${source})
  # A sibling call would become a jump or a loop. Valgrind 3.19 cannot read clang's DWARF 5.
  target_compile_options(${name} PRIVATE -O2 -gdwarf-4 -fno-optimize-sibling-calls)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs")
  samegrind_warnings(${name})
endforeach()
target_link_libraries(strings PRIVATE m)
target_link_libraries(threads PRIVATE Threads::Threads)
add_custom_target(programs DEPENDS inline-crossfile inline-samefile strings threads)

# The planted flakes of configs/flaky.yaml.
file(GLOB flaky_sources CONFIGURE_DEPENDS flaky/*.c)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|i.86")
  list(FILTER flaky_sources EXCLUDE REGEX "(dispatch|counter_seed).c$")
endif()
foreach(source ${flaky_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(flaky-${name} ${source})
  target_compile_options(flaky-${name} PRIVATE -O1 -gdwarf-4)
  target_link_libraries(flaky-${name} PRIVATE Threads::Threads)
  set_target_properties(flaky-${name} PROPERTIES OUTPUT_NAME ${name} POSITION_INDEPENDENT_CODE ON
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/programs/flaky")
  samegrind_warnings(flaky-${name})
  add_dependencies(programs flaky-${name})
endforeach()
