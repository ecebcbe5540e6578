cmake_minimum_required(VERSION 3.25)
project(samegrind VERSION 0.3.0 LANGUAGES C CXX)

option(SAMEGRIND_WERROR "Treat compiler warnings as errors" OFF)
option(SAMEGRIND_TESTS "Build the tests" ON)
option(SAMEGRIND_COUNTER "Build the counter, if Valgrind has its libraries installed" ON)
option(SAMEGRIND_SANITIZE "Build with ASan and UBSan" OFF)
option(SAMEGRIND_FUZZ "Build the libFuzzer targets" OFF)

# Most of a small file's time goes into the same library headers, so a folder compiles as one file.
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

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
  # Without these settings it passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 "${CCACHE}")
endif()

# Spares gcc most of its garbage collections, which are a quarter of its time.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=786432;-pipe>")

add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# Only the C++: what is written in C runs under Valgrind, which ASan cannot.
if(SAMEGRIND_SANITIZE)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitize};-D_GLIBCXX_ASSERTIONS>")
  # As shared libraries, gcc's two do not share `log_path`, and must come before a test's preload.
  add_link_options("$<$<LINK_LANGUAGE:CXX>:${sanitize}>"
    "$<$<LINK_LANG_AND_ID:CXX,GNU>:-static-libasan;-static-libubsan>")
endif()

include(cmake/libraries.cmake)
include(cmake/targets.cmake)

add_subdirectory(src)
include(cmake/package.cmake)
add_subdirectory(tests/programs)
if(SAMEGRIND_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SAMEGRIND_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
