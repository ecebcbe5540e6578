#include "judge/golden/check.h"
#include "judge/golden/file.h"
#include "judge/golden/snapshot.h"
#include "model/function_names.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

constexpr const char* golden_sample =
    R"(# A golden file of samegrind; `samegrind run --update` rewrites it.
version: 3
level: process
toolchain compiler: cc 1
toolchain profiler: valgrind-1

function: main
  blocks: 1
  cost: 1000
  calls: ns::f(int, char) x 3
  inlines: a (a.h)
    inlines: b (a.h)
  inlines: c (a.h)

function: ns::f(int, char)
  blocks: 1
  cost: 30

library: libc.so.6 memcpy_avx = 10

setting: no-avx

no-library: libc.so.6 memcpy_avx
library: libc.so.6 memcpy_sse = 20
)";

class GoldenCheck : public testing::Test {
 protected:
  [[nodiscard]] Findings check(const std::vector<Golden>& goldens) const {
    return check_golden(options, {{{"baseline", {&now}}}, toolchain, follows_schedule}, goldens,
                        "g");
  }
  [[nodiscard]] Findings check() const { return check({golden}); }

  Golden golden = parse_golden(golden_sample, "g");
  Snapshot now = golden.common;
  Toolchain toolchain = golden.toolchain;
  GoldenOptions options{GoldenLevel::process};
  bool follows_schedule = false;
};

TEST(GoldenFile, IsWrittenAsItWasRead) {
  const Golden golden = parse_golden(golden_sample, "g");
  EXPECT_EQ(golden_text(golden), golden_sample);
  EXPECT_EQ(golden.common.functions.at("main").calls.at("ns::f(int, char)"), 3);
  EXPECT_THAT(golden.under("no-avx").library, ElementsAre(std::pair("libc.so.6 memcpy_sse", 20)));
  EXPECT_EQ(golden.under("other"), golden.common);
}

TEST(GoldenFile, StoredOnesOfEachLevelAreReadWhole) {
  for (const std::string level : {"shape", "cost", "process"}) {
    const std::string text =
        read_file(SAMEGRIND_SOURCE_DIR "/tests/stored/v1/golden/" + level + ".golden");
    EXPECT_EQ(golden_text(parse_golden(text, level)), text);
  }
}

TEST(GoldenFile, TellsWhichOfItsCountsAreOld) {
  const Golden current = parse_golden(golden_sample, "g");
  for (const int version : {1, 2, 3}) {
    const std::string text =
        replace_all(golden_sample, "version: 3", "version: " + std::to_string(version));
    EXPECT_EQ(parse_golden(text, "g").has_old_counts(), version < 3);
    EXPECT_EQ(parse_golden(text, "g").has_old_counts(true), version == 1);
    EXPECT_TRUE(says_the_same(text, current));
  }
  EXPECT_FALSE(says_the_same(replace_all(golden_sample, "cost: 30", "cost: 31"), current));
  EXPECT_FALSE(says_the_same("<<<<<<<", current));
}

TEST(GoldenFile, SurvivesAnEditor) {
  const std::string edited = "\xEF\xBB\xBF" + replace_all(replace_all(golden_sample, "  ", "\t"),
                                                          "\n", " \r\n  # note\r\n");
  EXPECT_EQ(golden_text(parse_golden(edited, "g")), golden_sample);
}

TEST(GoldenFile, AFaultGetsItsLineAndCause) {
  const auto problem = [](const char* from, const char* to) {
    return error_of([&] { parse_golden(replace_all(golden_sample, from, to), "g"); });
  };
  EXPECT_EQ(problem("version: 3", "version: 4"),
            "g:2: this samegrind reads golden files up to version 3, not 4");
  EXPECT_EQ(problem("cost: 1000", "cost: 1,000"), "g:9: expected a whole number, found \"1,000\"");
  EXPECT_EQ(problem("cost: 30", "csot: 30"), "g:17: unknown key \"csot\"; did you mean \"cost\"?");
  EXPECT_EQ(problem("blocks: 1", "blocks: 2"),
            "g:8: a function has one block; a split is never recorded");
  EXPECT_EQ(problem("function: ns::f(int, char)", "function: main"),
            "g:15: a second entry for function main");
  EXPECT_THAT(problem("  cost: 30", "<<<<<<< HEAD"), HasSubstr("g:17: a merge conflict"));
  EXPECT_THAT(error_of([] { parse_golden("", "g"); }), HasSubstr("not a golden file"));
}

TEST_F(GoldenCheck, ShowsWhatChangedAsLinesOfTheFile) {
  EXPECT_THAT(check(), IsEmpty());
  GoldenFunction& main = now.functions["main"];
  main.cost = 1130;
  main.calls["ns::f(int, char)"] = 4;
  main.inlines.erase({"a (a.h)", "b (a.h)"});
  const Findings findings = check();
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].message,
            "main costs 1,130 instructions, not 1,000 (+13.0%), makes other calls and inlines "
            "other functions.");
  EXPECT_THAT(findings[0].details,
              ElementsAre("  function: main", "-   cost: 1000", "+   cost: 1130",
                          "-   calls: ns::f(int, char) x 3", "+   calls: ns::f(int, char) x 4",
                          "    inlines: a (a.h)", "-     inlines: b (a.h)"));
  EXPECT_EQ(findings[0].golden, (SourceLine{"g", 7}));
}

TEST_F(GoldenCheck, AToleranceHoldsUpToItsEdgeOnBothSides) {
  for (const Tolerance tolerance : {Tolerance{.percent = 2}, Tolerance{.count = 20}}) {
    options.tolerance = tolerance;
    for (const auto& [cost, findings] : {std::pair(979, 1), {980, 0}, {1020, 0}, {1021, 1}}) {
      now.functions["main"].cost = cost;
      EXPECT_EQ(check().size(), findings) << cost;
    }
  }
}

TEST_F(GoldenCheck, AnotherToolchainLeavesWhatStillHolds) {
  now.library.clear();
  toolchain.set_fact("profiler", "valgrind-2");
  ASSERT_EQ(check().size(), 1);
  EXPECT_TRUE(check()[0].advisory);
  EXPECT_THAT(check()[0].details, ElementsAre("- profiler: valgrind-1", "+ profiler: valgrind-2"));
  now.functions["main"].cost = 1;
  EXPECT_EQ(check().size(), 2);
  toolchain.set_fact("compiler", "cc 2");
  EXPECT_EQ(check().size(), 1);
  now.functions.erase("ns::f(int, char)");
  ASSERT_EQ(check().size(), 2);
  EXPECT_FALSE(check()[0].advisory);
}

TEST_F(GoldenCheck, AFurtherLanguageDoesNotHideARegression) {
  toolchain.set_fact("compiler", "c++ 1 | cc 1");
  now.functions["main"].cost = 1;
  ASSERT_EQ(check().size(), 1);
  EXPECT_FALSE(check()[0].advisory);
}

TEST_F(GoldenCheck, WithThreadsOnlyWhatNoScheduleCanChangeIsBinding) {
  follows_schedule = true;
  now.functions["helper"] = {};
  now.functions["main"].calls["helper"];
  ASSERT_EQ(check().size(), 2);
  EXPECT_TRUE(check()[0].advisory && check()[1].advisory);
  now.functions["main"].inlines.clear();
  EXPECT_FALSE(check()[1].advisory);
}

TEST_F(GoldenCheck, UpdatingOneSettingKeepsTheOthers) {
  now.library["libc.so.6 memcpy_avx"] = 11;
  const Golden updated =
      make_golden(GoldenLevel::process, {{{"baseline", {&now}}}}, {"baseline", "no-avx"}, &golden);
  EXPECT_EQ(updated.under("baseline"), now);
  EXPECT_EQ(updated.under("no-avx"), golden.under("no-avx"));
  EXPECT_THAT(
      make_golden(GoldenLevel::process, {{{"baseline", {&now}}}}, {"baseline"}, &golden).settings,
      IsEmpty());
}

TEST(Snapshot, FoldsClonesAndLeavesOutWhatToolchainsAdd) {
  const auto key = [](std::string_view name, std::string_view file = "a.c") {
    return FunctionKey{name, "exe", file};
  };
  Tally tally{{"Ir"}};
  tally.functions[key("main")] = {
      {5},
      {},
      {{key("f.constprop.0"), {2}}, {key("f"), {1}}, {key("main.cold"), {1}}, {key("twin"), {1}}}};
  tally.functions[key("main.cold")] = {{1}, {}, {{key("main"), {1}}}};
  tally.functions[key("f")] = {{10}, {}, {{key("f.part.0"), {1}}, {key("f.constprop.0"), {1}}}};
  for (const char* name : {"f.part.0", "f.constprop.0", "twin", "_GLOBAL__sub_I_x", "0x1234"})
    tally.functions[key(name)] = {{100}};
  tally.functions[key("twin", "b.c")] = {{7}};
  const FunctionSource plain{{"/src/a.c"}};
  const FunctionSource other{{"/src/b.c"}};
  const FunctionSource inlining{{"/src/a.c"},
                                "",
                                {{{"sort<It>", "/usr/include/c++/12/algo.h"},
                                  {"operator()<int>", "/src/a.c"},
                                  {"operator<<", "/src/x.h"}}}};
  FunctionSources sources;
  for (const auto& [function, costs] : tally.functions)
    sources[function] = {function.file == "b.c" ? &other : &plain};
  sources[key("main")] = {&inlining};
  const Snapshot snapshot =
      take_snapshot({tally, [](std::string_view) { return true; }, sources, {GoldenLevel::cost}});
  EXPECT_THAT(golden_text({GoldenLevel::cost, {}, snapshot}), testing::EndsWith(R"(level: cost

function: (static initialisers)
  blocks: 1
  cost: 100

function: f
  blocks: 1
  cost: 210
  calls: f x 1

function: main
  blocks: 1
  cost: 6
  calls: f x 3
  calls: twin (a.c) x 1
  inlines: operator() (a.c)
    inlines: operator<< (x.h)

function: twin (a.c)
  blocks: 1
  cost: 100

function: twin (b.c)
  blocks: 1
  cost: 7
)"));
}

TEST(Snapshot, APatternMayLeaveOutParameters) {
  EXPECT_TRUE(selects("ns::parse", "ns::parse(char const*) const"));
  EXPECT_TRUE(selects("parse_*", "parse_list"));
  EXPECT_FALSE(selects("parse", "parse_list"));
  for (const char* pattern : {"app::twice", "app::*", "app::twice<unsigned int>"}) {
    EXPECT_TRUE(selects(pattern, "std::pair<int, int> app::twice<unsigned int>(int)")) << pattern;
  }
}

}  // namespace
}  // namespace samegrind
