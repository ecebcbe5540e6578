# The programs of configs/matrix.yaml. Their golden files hold for gcc and clang alike because the
# sources fix their own inlining, and these flags replace those of the build type.
set(CMAKE_C_FLAGS "")
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_C_FLAGS_${build_type} "")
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
