#pragma once

#include <set>

#include "suite/harness/harness.h"

// How each harness lists its cases, and is made to run one.
namespace samegrind {

using Lister = Listing(const ListingRequest& request);

// Each group has a file.
Lister list_googletest, list_google_benchmark, list_doctest, list_boost_test;
Lister list_catch2;
Lister list_libtest, list_criterion;
Lister list_go;
Lister list_cmocka, list_unity, list_pytest, list_declared;

/// A part of the symbol that a program has if it uses Catch2's BENCHMARK.
constexpr const char* catch2_benchmark_symbol = "_ZN5Catch9Benchmark9Benchmark3runI";

// What they share.

/// Empty ones too, since a name may have line breaks.
Strings printed_lines(std::string_view text);
/// The lines of a listing, less those that the program also prints when it lists nothing.
Strings listed_lines(const Printed& listing, const Printed& empty_listing);
std::string with_backslashes(std::string_view text, std::string_view special);
/// In a form that POSIX, ECMAScript, Rust and Go all read alike.
std::string regex_for(std::string_view text);

constexpr const char* no_such_case = "samegrind_has_no_such_case";

/// A command line of a harness that takes its filters as bare words, and refuses an option that
/// is given twice.
struct FilteredArguments {
  /// `valued` are the options that take the next word, and `ours` those that we give ourselves.
  FilteredArguments(const Strings& arguments, const Strings& valued, const Strings& ours);

  Strings filters;
  Strings options;
};

using Selects = bool (*)(const std::string& name, const std::string& other);

/// What it takes to run a case alone, if its name selects others too when it is used as a filter.
struct Isolation {
  /// Those to exclude.
  Strings excluded;
  /// With the names of those that no filter can tell from it.
  std::string name;
};

/// Adds those that cannot be excluded to `covered`.
Isolation isolate(const std::string& name, const Strings& all, Selects selects,
                  std::set<std::string>& covered);

/// A case for each name, which model/choice_words.h chooses after these arguments. A name that
/// repeats gets a number.
std::vector<ListedCase> chosen_by_name(const char* harness, const Strings& names,
                                       const Strings& arguments);

}  // namespace samegrind
