// Where a difference begins, and what merely follows.
#include <array>

#include "judge/difference/functions.h"
#include "profile/reader.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

/// The functions that differ, the likeliest origin first; "f<g" for an f that follows from g, and
/// "f?" for an origin that the heap could account for.
Strings origins_between(const Call& before, const Call& after) {
  const std::array profiles = {read_profile(profile_text(before, "/prog")).profile,
                               read_profile(profile_text(after, "/prog")).profile};
  const auto tally = [&](size_t side) { return whole_tally_of({&profiles.at(side), 1}, {"Ir"}); };
  const Difference difference =
      difference_of(tally(0), tally(1), {.library_calls = true},
                    [](const FunctionKey& key) { return key.object == "/prog"; });
  Strings names;
  for (const FunctionDifference& found : difference.functions)
    names.push_back(found.function.name + (found.is_origin() ? "" : "<" + found.origin.name) +
                    (found.may_follow ? "?" : ""));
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

TEST(Origins, ThatHoldsAlsoIfTheOtherDoesSomeWorkOnlyOnce) {
  const std::function<Call(uint64_t, uint64_t)> enter = [&](uint64_t n, uint64_t cost) {
    return Call{"enter",
                cost,
                {{"decide", 3, n == 0 ? std::vector<Call>() : std::vector{enter(n - 1, 9)}}}};
  };
  EXPECT_THAT(origins_in([&](uint64_t n) {
                return Call{"main", 1, {enter(n, 900)}};
              }),
              ElementsAre("decide", "enter<decide"));
}

TEST(Origins, AStandardTemplateFollowsItsCaller) {
  EXPECT_THAT(origins_in([](uint64_t n) {
                return Call{"main", 1, {{"evict", 9 * n, {{"void std::sort<int*>(int*)", n}}}}};
              }),
              ElementsAre("evict", "void std::sort<int*>(int*)<evict"));
  EXPECT_THAT(origins_in([](uint64_t n) {
                return Call{"main", 1, {{"std::map<int>::find(int)", n}}};
              }),
              ElementsAre("std::map<int>::find(int)<main", "main"));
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

TEST(Origins, OneIsDoubtfulAsFarAsAnotherOriginsAllocationsCouldAccountForIt) {
  const auto program = [](uint64_t n, uint64_t in_evict, const char* callee, uint64_t cost) {
    return Call{
        "main",
        1,
        {{"evict", n, {library("malloc", in_evict)}}, {"parse", 1, {library(callee, cost)}}}};
  };
  const auto parse = [&](uint64_t in_evict, const char* callee, uint64_t cost) {
    return origins_between(program(1, 1, callee, 500), program(3, in_evict, callee, cost)).at(1);
  };
  EXPECT_EQ(parse(9, "free", 5000), "parse?");
  EXPECT_EQ(parse(1, "free", 5000), "parse");
  EXPECT_EQ(parse(9, "strlen", 510), "parse?");
  EXPECT_EQ(parse(9, "strlen", 5000), "parse");

  const auto shared = [](uint64_t n, uint64_t in_parse) {
    return Call{"main",
                1,
                {{"evict", n, {{"spin", 10, {library("malloc", 9)}, n}}},
                 {"parse", 1, {{"spin", in_parse, {library("malloc", 9)}}}}}};
  };
  EXPECT_THAT(origins_between(shared(1, 10), shared(3, 9999)),
              ElementsAre("evict", "spin", "malloc<evict"));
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
