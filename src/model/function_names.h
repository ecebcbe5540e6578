// What a function's name says: what profilers and compilers add to it, and which processor it is
// for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace samegrind {

/// Without Callgrind's recursion depth and callers: `parse'2'main` gives `parse`.
std::string_view without_context(std::string_view name);

/// Without a symbol's version: `fork@@GLIBC_2.2.5` gives `fork`.
std::string_view without_version(std::string_view name);

/// Without the marks of a compiler's copies and pieces, mangled or not: `parse.part.0.cold` and
/// `parse [clone .isra.0]` give `parse`.
std::string_view without_clone_suffix(std::string_view name);

/// The same, and without the number that Catch2 and doctest give a test's function, which changes
/// whenever a test is added above it.
std::string lasting_name(std::string_view name);

/// Whether the name is that of a `.cold` piece, or of a `.part` piece.
bool is_cold_piece(std::string_view name);
bool is_split_piece(std::string_view name);

/// Whether the profiler knew no name and wrote an address.
bool is_unnamed(std::string_view name);

/// Whether an object seems by its name to be a program, rather than a library or unknown.
bool is_executable_name(std::string_view object);
bool is_shell(std::string_view object);

/// That of C++ or of Rust.
bool is_in_standard_namespace(std::string_view name);

/// A function that the compiler makes to construct or destroy the program's global objects.
bool is_static_initialiser(std::string_view name);

/// Whether a user's pattern selects a function. A C++ name may go without its parameters, return
/// type and template arguments.
bool selects(const std::string& pattern, const std::string& function);

/// As its author would say it, without return type, parameters and template arguments:
/// `fmt::vformat_to`. A name of another language than C++ and Rust stays as it is.
std::string short_name(std::string_view name);

/// Compilers spell template arguments differently, and clang puts paths in those of lambdas.
std::string_view without_template_arguments(std::string_view name);

/// One of several own functions that do the same job.
struct CpuVariant {
  std::string name;
  /// Its file's name, and its address there.
  std::string object;
  uint64_t address = 0;
  std::string family;
};

/// The name without the words that stand for a processor: `crc_avx2`, `crc.default` and `crc` give
/// the same.
std::string family_of(std::string_view function);

/// Whether it has such a word. `plain` and the like only count with `or_fallback`.
bool names_processor(std::string_view function, bool or_fallback);
bool names_avx_512(std::string_view function);

}  // namespace samegrind
