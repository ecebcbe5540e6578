#include "runs/plan.h"

#include <set>

#include "engine/valgrind/environment.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

std::string value_in(const Strings& environment, const std::string& name) {
  for (const std::string& entry : environment) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return "(none)";
}

ExpandedSuite suite_of_size(size_t programs, size_t settings, unsigned repeats) {
  ExpandedSuite suite{{.repeats = repeats}};
  for (size_t i = 0; i < programs; ++i) suite.cases.emplace_back(Program{"p" + std::to_string(i)});
  for (size_t i = 0; i < settings; ++i) suite.settings.push_back({"s" + std::to_string(i)});
  return suite;
}

TEST(PlanSize, TheSettingsThatAutoMayAddDoNotCountTowardsTheMost) {
  ExpandedSuite suite = suite_of_size(1, 12, 2);
  suite.cases.resize(50'000, suite.cases[0]);
  EXPECT_THAT(error_of([&] { const Plan plan(suite, {}); }), HasSubstr("the most is 1,000,000"));
  suite.settings_were_chosen = true;
  EXPECT_EQ(Plan(suite, {}).size(), 1'200'000U);
}

std::set<size_t> layouts_of(const Plan& plan) {
  std::set<size_t> layouts;
  for (size_t i = 0; i < plan.size(); ++i) layouts.insert(plan.layout_of(plan.run(i)));
  return layouts;
}

TEST(Environment, EverySettingGetsOneOfTheSameSize) {
  const std::vector<Strings> all =
      environments({{"MINE", "1"}}, {{"empty"},
                                     {"caps", Strings(30, "-AVX2")},
                                     {"env", {}, {{"A", "long value"}, {"B", ""}, {"TZ", "CET"}}}});
  for (const Strings& environment : all) {
    EXPECT_EQ(environment.size(), all[0].size());
    EXPECT_EQ(join(environment, "").size(), join(all[0], "").size());
    EXPECT_EQ(value_in(environment, "GLIBC_TUNABLES").size(),
              value_in(all[0], "GLIBC_TUNABLES").size());
    EXPECT_THAT(value_in(environment, "GLIBC_TUNABLES"), testing::EndsWith(","));
    EXPECT_EQ(value_in(environment, "MINE"), "1");
  }
  EXPECT_EQ(value_in(all[0], "A"), "(none)");
  EXPECT_EQ(value_in(all[0], "TZ"), "UTC0");
  EXPECT_EQ(value_in(all[2], "TZ"), "CET");
}

TEST(Environment, TheUsersTunablesComeFirstAndAllHwcapsLast) {
  const Strings environment = environments(
      {{"GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA:glibc.malloc.perturb=1"}}, {{"s", {"-AVX2"}}})[0];
  EXPECT_THAT(value_in(environment, "GLIBC_TUNABLES"),
              testing::StartsWith("glibc.malloc.perturb=1:glibc.cpu.hwcaps=-FMA,-AVX2,"));
}

TEST(Plan, EveryRunHasItsOwnLayoutAndKeepsItWhenRunAlone) {
  const ExpandedSuite suite = suite_of_size(4, 10, 2);
  const Plan whole(suite, {});
  EXPECT_EQ(layouts_of(whole).size(), 80);
  const Plan cell(suite, {.programs = {"p2"}, .settings = {"s7"}});
  ASSERT_EQ(cell.size(), 2);
  EXPECT_EQ(cell.layout_of(cell.run(1)), whole.layout_of({2, 7, 1}));
}

TEST(Plan, RepeatsDifferWhateverTheSizeOfTheMatrix) {
  for (const size_t settings : {size_t{1}, layout_count - 1, layout_count}) {
    const ExpandedSuite suite = suite_of_size(1, settings, 50);
    EXPECT_EQ(layouts_of(Plan(suite, {.settings = {"s0"}})).size(), 50) << settings;
  }
}

TEST(Plan, APatternThatSelectsNothingIsAnError) {
  const ExpandedSuite suite = suite_of_size(2, 2, 1);
  EXPECT_THAT(error_of([&] {
                Plan(suite, {.programs = {"p*", "q*"}});
              }),
              HasSubstr("--program \"q*\" matches no program"));
}

TEST(ProfilerCommand, ThePathsLengthFollowsTheLayoutAndNotTheFolder) {
  const auto argument = [](const std::string& folder, size_t layout) {
    return profiler_command({"valgrind"}, {}, {folder + "/out", folder + "/log", layout}, {})
        .back();
  };
  EXPECT_EQ(argument("/a", 3).size(), argument("/a/much/longer/folder", 3).size());
  EXPECT_EQ(argument("/a", 4).size(), argument("/a", 3).size() + 16);
  EXPECT_EQ(normal_path(argument("/100%", 0)), "--callgrind-out-file=/100%%/out.%p");
}

}  // namespace
}  // namespace samegrind
