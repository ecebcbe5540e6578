cmake_minimum_required(VERSION 3.25)
project(samegrind VERSION 0.1.0 LANGUAGES C CXX)

option(SAMEGRIND_WERROR "Treat compiler warnings as errors" OFF)
option(SAMEGRIND_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()

include(cmake/libraries.cmake)
include(cmake/targets.cmake)

add_subdirectory(src)
add_subdirectory(tests/programs)
if(SAMEGRIND_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
