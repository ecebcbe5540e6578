# The project that the manual's examples speak of.
cmake_minimum_required(VERSION 3.25)
project(example C)
add_executable(app parser.c)
target_compile_options(app PRIVATE -gdwarf-4)
