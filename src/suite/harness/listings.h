#pragma once

#include "suite/harness/harness.h"

// How each harness lists its cases, and is made to run one.
namespace samegrind {

Listing list_googletest(const Strings& arguments, const Ask& ask);
Listing list_google_benchmark(const Strings& arguments, const Ask& ask);
Listing list_catch2(const Strings& arguments, const Ask& ask);
Listing list_doctest(const Strings& arguments, const Ask& ask);
Listing list_libtest(const Strings& arguments, const Ask& ask);
Listing list_criterion(const Strings& arguments, const Ask& ask);

}  // namespace samegrind
