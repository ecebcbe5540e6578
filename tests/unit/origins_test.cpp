// Where a difference begins, and what merely follows.
#include <array>

#include "difference/functions.h"
#include "profile/reader.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

/// The functions that differ, the likeliest origin first; "f<g" for an f that follows from g.
Strings origins_between(const Call& before, const Call& after) {
  const std::array profiles = {read_profile(profile_text(before, "/prog")).profile,
                               read_profile(profile_text(after, "/prog")).profile};
  const auto tally = [&](size_t side) {
    return tally_of(
        {&profiles.at(side), 1}, {"Ir"}, [](std::string_view) { return true; }, TallyDetail::flow);
  };
  const Difference difference =
      difference_of(tally(0), tally(1), {.library_calls = true},
                    [](const FunctionKey& key) { return key.object == "/prog"; });
  Strings names;
  for (const FunctionDifference& found : difference.functions)
    names.push_back(found.function.name + (found.is_origin() ? "" : "<" + found.origin));
  return names;
}

/// For the programs that `program` gives for 1 and for 3.
Strings origins_in(const std::function<Call(uint64_t)>& program) {
  return origins_between(program(1), program(3));
}

TEST(Origins, TheCallerThatDecidesComesBeforeTheCalleeThatPays) {
  EXPECT_THAT(origins_in([](uint64_t n) {
                return Call{"main", 1, {{"decide", n, {{"pay", 1000, {}, n}}}}};
              }),
              ElementsAre("decide", "pay<decide"));
}

TEST(Origins, RecursionIsAFunctionsOwnDoing) {
  const std::function<Call(uint64_t)> descend = [&](uint64_t n) {
    return n == 0 ? Call{"descend", 3, {{"work", 200}}}
                  : Call{"descend", 5, {{"work", 200}, descend(n - 1)}};
  };
  EXPECT_THAT(origins_in([&](uint64_t n) {
                return Call{"main", 1, {descend(n)}};
              }),
              ElementsAre("descend", "work<descend"));
}

TEST(Origins, OfFunctionsThatCallEachOtherItIsTheOneThatDecides) {
  const std::function<Call(uint64_t)> enter = [&](uint64_t n) {
    return Call{"enter", 900, {n == 0 ? Call{"decide", 3} : Call{"decide", 5, {enter(n - 1)}}}};
  };
  EXPECT_THAT(origins_in([&](uint64_t n) {
                return Call{"main", 1, {enter(n)}};
              }),
              ElementsAre("decide", "enter<decide"));
}

TEST(Origins, ACalleeThatIsCalledEquallyOftenIsOneOfItsOwn) {
  EXPECT_THAT(origins_in([](uint64_t n) {
                return Call{"main", 9 * n, {{"inner", n}}};
              }),
              ElementsAre("main", "inner"));
}

TEST(Origins, ASharedCalleeIsOneIfItAlsoCostsASteadyCallerMore) {
  const auto program = [](uint64_t n, uint64_t in_parse) {
    return Call{
        "main", 1, {{"evict", n, {{"hash", 10, {}, n}}}, {"parse", 1, {{"hash", in_parse}}}}};
  };
  EXPECT_THAT(origins_between(program(1, 10), program(3, 10)), ElementsAre("evict", "hash<evict"));
  EXPECT_THAT(origins_between(program(1, 10), program(3, 17)), ElementsAre("evict", "hash"));
}

TEST(Origins, ALibrarysCostBelongsToTheOwnCodeThatCallsIt) {
  EXPECT_THAT(origins_in([](uint64_t n) {
                return Call{
                    "main",
                    1,
                    {{"evict", n, {library("memset", n)}}, {"parse", 1, {library("strlen", n)}}}};
              }),
              testing::UnorderedElementsAre("evict", "memset<evict", "parse", "strlen<parse"));
  EXPECT_THAT(origins_in([](uint64_t n) {
                return Call{"main", 1, {library("qsort", n, {{"less", 9, {}, n}})}};
              }),
              ElementsAre("main", "less<main", "qsort<main"));
}

TEST(Origins, LaterAllocationsFollowFromAnOriginThatAllocatesOtherwise) {
  const auto program = [](uint64_t n, uint64_t in_evict) {
    return Call{"main",
                1,
                {{"evict", n, {library("malloc", in_evict)}}, {"parse", 1, {library("free", n)}}}};
  };
  EXPECT_THAT(origins_between(program(1, 1), program(3, 9)),
              ElementsAre("evict", "malloc<evict", "free<evict"));
  EXPECT_THAT(origins_between(program(1, 1), program(3, 1)),
              ElementsAre("evict", "parse", "free<parse"));
}

TEST(Origins, WhatNoOwnCodeLeadsToIsOneOfItsOwnButForExit) {
  EXPECT_THAT(
      origins_in([](uint64_t n) {
        return library(
            "loader", 1,
            {library("_dl_init", n), {"main", n}, library("exit", 1, {library("flush", n)})});
      }),
      ElementsAre("main", "_dl_init", "flush<main"));
}

}  // namespace
}  // namespace samegrind
