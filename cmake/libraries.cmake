# Every library comes from the distribution; scripts/lib/packages.sh names the packages.
find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zydis 4 REQUIRED)

# pkg-config also hides that yaml-cpp renamed its CMake target in 0.8.
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(dwarf REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(valgrind valgrind)

# Only headers, for the diff of a golden file.
find_path(DTL_INCLUDE_DIR dtl/dtl.hpp REQUIRED)

# The demangler of binutils and Valgrind, which also knows Rust. It has no pkg-config file.
find_library(IBERTY_LIBRARY iberty REQUIRED)
add_library(iberty UNKNOWN IMPORTED)
set_target_properties(iberty PROPERTIES IMPORTED_LOCATION "${IBERTY_LIBRARY}")
