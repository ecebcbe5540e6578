find_package(GTest REQUIRED)
include(GoogleTest)

# So that a change to one test does not compile them all.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 8)

set(test_definitions
  SAMEGRIND_BINARY="${PROJECT_BINARY_DIR}/samegrind"
  SAMEGRIND_BUILD_DIR="${PROJECT_BINARY_DIR}"
  SAMEGRIND_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  SAMEGRIND_SANITIZED=$<BOOL:${SAMEGRIND_SANITIZE}>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC ${test_definitions})
# Tests spend their time in children and in the libraries, and compile much faster unoptimised.
target_compile_options(test_support PUBLIC -O0)
target_link_libraries(test_support
  PUBLIC sg_base GTest::gmock GTest::gtest_main fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json)

foreach(kind unit e2e)
  file(GLOB sources CONFIGURE_DEPENDS ${kind}/*.cpp)
  add_executable(${kind}_tests ${sources})
  target_link_libraries(${kind}_tests PRIVATE test_support)
  target_precompile_headers(${kind}_tests PRIVATE <gmock/gmock.h> <gtest/gtest.h>)
  gtest_discover_tests(${kind}_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${kind} TIMEOUT 600)
endforeach()
# The main stories again, with the flags that Ubuntu's compilers have by default.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  gtest_discover_tests(e2e_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX "Ubuntu."
    TEST_FILTER "Goldens.*:Determinism.*:Waivers.*:Pins.*:Hunt.Explains*:Hunt.Output*:Shards.MergeTo*"
    PROPERTIES LABELS e2e TIMEOUT 600 ENVIRONMENT SAMEGRIND_UBUNTU_FLAGS=1)
endif()
target_link_libraries(unit_tests PRIVATE sg_cli_commands PkgConfig::dwarf TBB::tbb)
if(TARGET sg_tracer)
  target_link_libraries(unit_tests PRIVATE sg_tracer)
  # The kernel's headers have macros of all names.
  set_source_files_properties(unit/tracer_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
add_dependencies(unit_tests samegrind-probe samegrind-pins samegrind-fork samegrind-cases)
add_dependencies(e2e_tests samegrind programs)

# For scripts/lint, which checks files that the compilation database does not have.
file(WRITE "${PROJECT_BINARY_DIR}/tidy-flags.txt"
  "-std=c++20 -Wall -Wextra -Wno-missing-field-initializers -DSAMEGRIND_VERSION=\"\" "
  "-DSAMEGRIND_SANITIZED=0 -DSAMEGRIND_BINARY=\"samegrind\" -DSAMEGRIND_BUILD_DIR=\"build\" -DSAMEGRIND_SOURCE_DIR=\".\"\n")
