#include <gmock/gmock.h>

#include <csignal>
#include <set>

#include "engine/executor.h"
#include "engine/parts.h"
#include "engine/valgrind/environment.h"
#include "engine/valgrind/patterns.h"
#include "model/function_names.h"
#include "runs/cases/listed_tests.h"
#include "suite/harness/harness.h"
#include "support/sandbox.h"

// The logic behind cases and CTest's tests, on what harnesses and CTest print.
namespace samegrind {

namespace {

/// Each case as "name: arguments".
Strings listed_by(const char* harness, const Strings& arguments, const Ask& ask) {
  Strings lines;
  const Listing listing =
      harness_named(harness)->list({arguments, ask, [](const std::string&) { return false; }});
  for (const ListedCase& listed : listing.value())
    lines.push_back(listed.name + ": " + join(listed.arguments, " "));
  return lines;
}

TEST(Listings, GoogleTestsDisabledOnesCountOnlyIfTheyAreAskedFor) {
  const Ask ask = [](const Strings&) {
    return Printed{.output =
                       "Running main() from x.cc\n  noise\nA/std::string.  # TypeParam = x\r\n  "
                       "Size\n  DISABLED_No\nI/DISABLED_B.\n  It/0  # GetParam() = 1\n"};
  };
  EXPECT_THAT(listed_by("googletest", {}, ask),
              ElementsAre(HasSubstr("A/std::string.Size: --gtest_filter=A/std?\?string.Size ")));
  EXPECT_EQ(listed_by("googletest", {"--gtest_also_run_disabled_tests"}, ask).size(), 3);
}

TEST(Listings, AGoogleTestsFilterExcludesWhatElseItsWildcardsMatch) {
  const Ask ask = [](const Strings&) { return Printed{.output = "A.\n  p*\n  p&\n  p-\n  q*\n"}; };
  EXPECT_THAT(listed_by("googletest", {}, ask),
              ElementsAre(HasSubstr("A.p* + A.p-: --gtest_filter=A.p?-A.p& "),
                          HasSubstr("A.p&: --gtest_filter=A.p& "),
                          HasSubstr("A.q*: --gtest_filter=A.q? ")));
}

TEST(Listings, ACatch2FilterSelectsOneNameWhateverThatHolds) {
  const Ask ask = [](const Strings& words) {
    const bool is_empty = contains(words.back(), "no_such") || contains(words.back(), "\n");
    return Printed{.output = is_empty ? ""
                                      : std::string("a*\n*a*b\n- c\nexclude:d\n") +
                                            (words.back() == "*" ? "A hidden\n" : "")};
  };
  EXPECT_THAT(listed_by("catch2", {}, ask),
              ElementsAre(R"(a*: a\* ~A hidden --rng-seed 1)", R"(*a*b: "\*a\*b" --rng-seed 1)",
                          R"(- c: "\- c" --rng-seed 1)", "exclude:d: Exclude:d --rng-seed 1"));
}

TEST(Listings, WhatABenchmarksMainPrintsIsNoCase) {
  const Ask ask = [](const Strings& words) {
    return Printed{.output =
                       contains(words.back(), "no_such") ? "seed 1\n" : "seed 1\nf<int*>/(1+1)\n"};
  };
  EXPECT_THAT(listed_by("google-benchmark", {}, ask),
              ElementsAre(testing::EndsWith(R"(--benchmark_filter=^f<int\*>/\(1\+1\)$)")));
}

TEST(Listings, TheUsersFiltersChooseCasesButDoNotWidenTheirRuns) {
  const Ask ask = [](const Strings& words) {
    return Printed{.output = is_among("--ignored", words) ? "b: test\n" : "a: test\nb: test\n"};
  };
  EXPECT_THAT(listed_by("libtest", {"a", "--skip", "c", "--exact", "--test-threads=4"}, ask),
              ElementsAre("a: --skip c --test-threads=2 --exact a"));
}

TEST(Listings, BoostsTreeHasSuitesDisabledCasesAndDescriptions) {
  const Ask ask = [](const Strings&) {
    return Printed{.errors =
                       "a*: two\nlines of it\n    b*: one * two\n    c \n    d*\n        e*\nf \n  "
                       "  g \nh<long int>*\n"};
  };
  const auto only = [](const std::string& path) {
    return testing::EndsWith(" --run_test=" + path + " -- -t");
  };
  EXPECT_THAT(listed_by("boost-test", {"-l", "all", "--", "-t"}, ask),
              ElementsAre(only("a/b"), only("a/d/e"), only("h<long int>")));
}

TEST(Listings, GosFiltersChooseAsTheyDoForGoTest) {
  const Ask ask = [](const Strings& words) {
    if (words.back() == "-test.list=^$") return Printed();
    return Printed{.output = contains(words.back(), "list")
                                 ? "TestMain says so\nTestA\nBenchmarkB\n"
                                 : "BenchmarkB\nBenchmarkB/x+1 \t1\t5 ns/op\n"};
  };
  EXPECT_THAT(listed_by("go", {"-test.run", "A/inner"}, ask),
              ElementsAre(testing::EndsWith("-test.run=^TestA$/inner")));
  EXPECT_THAT(
      listed_by("go", {"--test.benchtime=2s"}, ask),
      ElementsAre(testing::StartsWith("TestA: "),
                  testing::EndsWith(R"(-test.bench=^BenchmarkB$/^x\+1$ -test.benchtime=10x)")));
}

TEST(Patterns, EveryHarnessGivesCallgrindPatternsThatBeginDifferently) {
  for (const Harness& harness : harnesses()) {
    if (harness.needs_counter) continue;
    std::set<std::string> beginnings;
    for (const std::string& option : with_distinct_patterns(
             harness.profiler_args({}, [](const std::string&) { return true; }))) {
      const std::string pattern = option.substr(option.find('=') + 1);
      EXPECT_TRUE(beginnings.insert(pattern.substr(0, pattern.find_first_not_of("*?") + 1)).second)
          << option;
      EXPECT_GE(pattern.size(), 8) << option;
    }
  }
}

/// The numbers, from 1, of the parts that count. Each is "THREAD TRIGGER".
std::vector<uint64_t> counted(const char* harness, const Strings& parts) {
  Profile profile;
  for (const std::string& part : parts)
    profile.parts.push_back({.number = profile.parts.size() + 1,
                             .thread = parse_number(part.substr(0, 1)).value(),
                             .trigger = part.substr(2)});
  EXPECT_TRUE(narrow_to({"case", harness}, {&profile}));
  std::vector<uint64_t> numbers;
  for (const Part& part : profile.parts) numbers.push_back(part.number);
  return numbers;
}

TEST(Parts, ABodyCountsWithWhatIsNestedInItAndWithTheThreadsThatWorkForIt) {
  EXPECT_THAT(counted("googletest", {"1 --dump-before=A::TestBody()",
                                     "1 --dump-before=B::TestBody()", "1 Client Request: x",
                                     "1 --dump-after=B::TestBody()", "1 --dump-after=A::TestBody()",
                                     "1 Program termination", "2 Program termination"}),
              ElementsAre(2, 3, 4, 5, 7));
}

TEST(Parts, OnlyABenchmarksFirstRoundCountsAndNotItsPauses) {
  const auto before = [](const char* name) {
    return std::string("1 --dump-before=benchmark::State::") + name + "()";
  };
  const auto after = [](const char* name) {
    return std::string("1 --dump-after=benchmark::State::") + name + "()";
  };
  EXPECT_THAT(
      counted("google-benchmark",
              {after("ResumeTiming"), after("StartKeepRunning"), before("PauseTiming"),
               after("ResumeTiming"), before("FinishKeepRunning"), before("PauseTiming"),
               after("StartKeepRunning"), before("FinishKeepRunning"), "1 Program termination"}),
      ElementsAre(3, 5));
}

TEST(LastingNames, DropTheNumberThatAMacroGave) {
  EXPECT_EQ(lasting_name("DOCTEST_ANON_SUITE_25::DOCTEST_ANON_FUNC_26() [clone .cold]"),
            "DOCTEST_ANON_SUITE::DOCTEST_ANON_FUNC()");
  EXPECT_EQ(lasting_name("CATCH2_INTERNAL_TEST_6::test()"), "CATCH2_INTERNAL_TEST::test()");
  EXPECT_EQ(lasting_name("crc_32"), "crc_32");
}

TEST(ListedTests, AreJudgedAsCTestWould) {
  ProcessExecutor executor(1);
  const auto passes = [&](std::map<std::string, Strings> properties, int status,
                          Ending::Kind kind = Ending::Kind::exited) {
    return ListedTest{.properties = std::move(properties)}
        .why_failed({{kind, status}, "all ok\nwarning\n"}, executor)
        .empty();
  };
  EXPECT_TRUE(passes({{"PASS_REGULAR_EXPRESSION", {"none", "(all|some) ok"}}}, 1));
  EXPECT_FALSE(passes({{"PASS_REGULAR_EXPRESSION", {"none"}}}, 0));
  EXPECT_FALSE(passes({{"FAIL_REGULAR_EXPRESSION", {"warn"}}}, 0));
  EXPECT_TRUE(passes({{"FAIL_REGULAR_EXPRESSION", {"warn"}}, {"WILL_FAIL", {"true"}}}, 0));
  EXPECT_FALSE(passes({{"WILL_FAIL", {"true"}}}, SIGSEGV, Ending::Kind::signalled));
  EXPECT_TRUE(passes({{"SKIP_RETURN_CODE", {"7"}}}, 7));
}

TEST(ListedTests, MatchTheirOutputInCMakesDialect) {
  ProcessExecutor executor(1);
  const auto matches = [&](const std::string& expression, const std::string& output) {
    return ListedTest{.properties = {{"SKIP_REGULAR_EXPRESSION", {expression}}}}.was_skipped(
        {.output = output}, executor);
  };
  EXPECT_TRUE(matches("a{2}", "a{2}"));
  EXPECT_FALSE(matches("^a{2}", "aa"));
  EXPECT_TRUE(matches(R"(\[ SKIPPED \])", "[ SKIPPED ] 1"));
  EXPECT_TRUE(matches(R"(^\<\w\1)", "<w1"));
  EXPECT_TRUE(matches("[[:digit:]]", "d]"));
  EXPECT_TRUE(matches(R"(a;"b@c@[$]{d}\\)", R"(a;"b@c@${d}\)"));
  EXPECT_TRUE(
      matches("^a\nb\n\xff\n$", std::string("a\r\r\nb\0<CTestLabel>x</CTestLabel>\n\xff", 34)));
  EXPECT_FALSE(matches("^b", "a\nb"));
  // It can compile neither of these.
  EXPECT_FALSE(matches("a**", "a"));
  EXPECT_FALSE(matches("(", "("));
}

TEST(ListedTests, HaveTheirEnvironmentModifiedInOrder) {
  const auto environment = [](const Strings& given, const Strings& changes) {
    return ListedTest{.properties = {{"ENVIRONMENT", given}, {"ENVIRONMENT_MODIFICATION", changes}}}
        .environment();
  };
  EXPECT_EQ(environment({"A=1", "B=x=y", "C=3"},
                        {"A=path_list_prepend:/a", "B=set:", "B=reset:", "C=unset:",
                         "D=cmake_list_append:d", "D=cmake_list_prepend:c", "TZ=string_prepend:X",
                         "PATH=path_list_append:/p"}),
            (Variables{{"A", "/a:1"},
                       {"B", "x=y"},
                       {"D", "c;d"},
                       {"PATH", "/usr/bin:/bin:/p"},
                       {"TZ", "XUTC0"}}));
  const Strings all =
      environments(environment({"HOME", "LC_TIME=x"}, {"TZ=unset:"}).value(), {{}})[0];
  EXPECT_THAT(all, testing::Each(Not(testing::ContainsRegex("^(HOME|TZ|LC_ALL)="))));
  EXPECT_EQ(environment({}, {"A=set"}), std::nullopt);
  EXPECT_EQ(environment({}, {"A=list_append:b"}), std::nullopt);
}

TEST(ListedTests, HaveTheirSetUpsBeforeAndTheirCleanUpsAfterThemInOrder) {
  const std::vector<ListedTest> tests = {
      {"test", {}, {{"FIXTURES_REQUIRED", {"table"}}, {"DEPENDS", {"other", "create"}}}},
      {"stop",
       {},
       {{"FIXTURES_CLEANUP", {"server"}}, {"DEPENDS", {"create", "drop", "unrelated"}}}},
      {"create",
       {},
       {{"FIXTURES_SETUP", {"table"}}, {"FIXTURES_REQUIRED", {"server"}}, {"DEPENDS", {"start"}}}},
      {"drop",
       {},
       {{"FIXTURES_CLEANUP", {"table"}},
        {"FIXTURES_REQUIRED", {"server"}},
        {"DEPENDS", {"test", "start"}}}},
      {"start", {}, {{"FIXTURES_SETUP", {"server"}}}},
      {"other"},
      {"unrelated", {}, {{"FIXTURES_REQUIRED", {"server"}}}}};
  ListedTests all;
  for (const ListedTest& test : tests) all.push_back(&test);
  const TestsAround around = tests_around(tests[0], all);
  EXPECT_THAT(around.before, ElementsAre(all[4], all[2], all[5]));
  EXPECT_THAT(around.after, ElementsAre(all[3], all[1]));
  EXPECT_THAT(around.required, ElementsAre(all[2], all[4]));
}

}  // namespace

}  // namespace samegrind
