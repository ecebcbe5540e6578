#include <fmt/format.h>

#include <map>
#include <tuple>

#include "model/sameness.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

class Waiving : public Scripted {
 protected:
  /// `evict` is flaky, and calls `drop` accordingly. `parse` costs what the function says.
  void program(const std::function<Call(const Job&)>& parse) {
    script = [parse](const Job& run) {
      const uint64_t n = 1 + run.repeat + (run.setting == "b" ? 5 : 0);
      return ScriptedRun{{"main", 1, {{"evict", 100 * n, {{"drop", 50, {}, n}}}, parse(run)}}};
    };
  }

  Strings findings_with(const std::string& waivers, const std::string& top = "",
                        const Selection& selection = {}) {
    scripted_suite(top + "\nwaivers: [" + waivers + "]");
    report = run_suite({selection});
    return summary_of_findings(report);
  }

  const std::string evict = "{check: determinism, function: 'evict*', reason: known}";
  const std::string two_settings = "settings: {a: {}, b: {}}";
  Report report;
};

TEST_F(Waiving, CoversItsFunctionAndWhatMerelyFollows) {
  program([](const Job&) { return Call{"parse"}; });
  EXPECT_THAT(findings_with(evict, two_settings),
              ElementsAre("waived determinism p/a evict", "waived determinism p/b evict"));
  EXPECT_EQ(report.verdict(), Verdict::pass);
  EXPECT_EQ(report.findings[0].waiver, "known");
  EXPECT_THAT(findings_with(evict, "", {.strict = true}),
              ElementsAre("error determinism p/a evict"));
  // A consequence does not stand for its origin.
  EXPECT_THAT(findings_with("{check: determinism, function: drop, reason: r}"),
              ElementsAre("error determinism p/a evict", "warning waiver /"));
}

TEST_F(Waiving, LeavesASecondFlakeToBeJudged) {
  program([](const Job& run) { return Call{"parse", 1 + run.repeat}; });
  EXPECT_THAT(findings_with(""), ElementsAre("error determinism p/a evict"));
  EXPECT_THAT(findings_with(evict),
              ElementsAre("error determinism p/a parse", "waived determinism p/a evict"));
  EXPECT_EQ(message_of(report.findings[0]),
            "Repeats of the same command run differently, first in parse.");
  EXPECT_THAT(findings_with("{check: determinism, function: parse, reason: r}"),
              ElementsAre("error determinism p/a evict", "waived determinism p/a parse"));
  EXPECT_THAT(findings_with(evict + ", {check: program, function: parse, reason: r}"),
              ElementsAre("waived determinism p/a parse", "waived determinism p/a evict"));
  EXPECT_THAT(findings_with("{check: determinism, reason: r}"),
              ElementsAre("waived determinism p/a evict"));
}

TEST_F(Waiving, LeavesAFlakeThatOnlyALaterRepeatShows) {
  program([](const Job& run) { return Call{"parse", run.repeat == 3 ? 2U : 1U}; });
  EXPECT_THAT(findings_with(evict, "repeats: 5"),
              ElementsAre("waived determinism p/a evict", "error determinism p/a parse"));
  EXPECT_EQ(report.findings[1].repeat, 3);
}

TEST_F(Waiving, LeavesASecondFlakeInsideALibrary) {
  program([](const Job& run) { return Call{"parse", 1, {library("memset", 1 + run.repeat)}}; });
  EXPECT_THAT(findings_with(evict),
              ElementsAre("error determinism p/a parse", "waived determinism p/a evict"));
  for (const char* name : {"parse", "'mem*'"}) {
    findings_with(fmt::format("{}, {{check: determinism, function: {}, reason: r}}", evict, name));
    EXPECT_EQ(report.verdict(), Verdict::pass) << name;
  }
}

TEST_F(Waiving, LeavesASteadyDependenceOnTheSettingInAnotherFunction) {
  program([](const Job& run) { return Call{"parse", run.setting == "b" ? 2U : 1U}; });
  EXPECT_THAT(findings_with(evict, two_settings),
              ElementsAre("waived determinism p/a evict", "waived determinism p/b evict",
                          "error cpu-invariance p/b parse"));
  EXPECT_EQ(report.findings[2].difference.value().functions.size(), 1);
}

TEST_F(Waiving, LeavesThatAlsoInAFunctionThatTheWaivedOneCallsOrThatHasItsName) {
  program([](const Job& run) {
    return Call{"parse", 1, {{"drop", run.setting == "b" ? 400U : 50U}}};
  });
  EXPECT_THAT(findings_with(evict, two_settings),
              testing::Contains("error cpu-invariance p/b drop"));
  // But not for what another setting changes in a library below it.
  for (const auto& [own, fails] : {std::pair(50U, false), {4000U, true}}) {
    program([own = own](const Job& run) {
      const bool b = run.setting == "b";
      return Call{"parse", 1, {{"drop", b ? own : 50U, {library("memcpy", b ? 90 : 10)}}}};
    });
    EXPECT_EQ(is_among("error cpu-invariance p/b drop", findings_with(evict, two_settings)), fails);
  }
  program([](const Job& run) { return Call{"evict@other.c", run.setting == "b" ? 2U : 1U}; });
  EXPECT_THAT(findings_with(evict, two_settings),
              testing::Contains("error cpu-invariance p/b evict"));
}

TEST_F(Waiving, OnlyWarnsOfWhatTheWaivedFunctionsAllocationsMayHaveCaused) {
  script = [](const Job& run) {
    const uint64_t n = 1 + run.repeat;
    return ScriptedRun{
        {"main", 1, {{"evict", n, {library("malloc", n)}}, {"parse", 1, {library("free", n)}}}}};
  };
  EXPECT_THAT(findings_with(""), ElementsAre("error determinism p/a evict"));
  EXPECT_THAT(findings_with(evict),
              ElementsAre("warning determinism p/a parse", "waived determinism p/a evict"));
}

TEST_F(Waiving, OfAGoldenFunctionLeavesOneThatOnlyALaterRepeatChanges) {
  const std::string top = "golden_dir: g\nchecks: {determinism: off, attribution: off}\n";
  const std::map<std::string, std::string> programs = {
      {"p", "golden: {level: cost, functions: ['*']}"}};
  script = [](const Job&) { return ScriptedRun{{"main", 1, {{"evict"}, {"parse"}}}}; };
  scripted_suite(top, programs);
  run_suite({{.update = true}});
  script = [](const Job& run) {
    return ScriptedRun{{"main", 1, {{"evict", 2}, {"parse", 1 + run.repeat}}}};
  };
  scripted_suite(top + "waivers: [{check: golden, function: evict, reason: r}]", programs);
  EXPECT_THAT(summary_of_findings(run_suite()),
              ElementsAre("waived golden p/a evict", "error golden p/a parse"));
}

TEST_F(Waiving, ForOneSettingLeavesTheSameMisattributionUnderAnother) {
  EXPECT_THAT(findings_with("{check: attribution, setting: a, reason: r}",
                            two_settings + "\nchecks: {attribution: error}"),
              ElementsAre("waived attribution p/a", "error attribution p/b"));
}

TEST_F(Waiving, OneThatHasExpiredOrMatchesNothingIsReported) {
  program([](const Job&) { return Call{"parse"}; });
  findings_with(
      "{check: determinism, reason: old, until: 2001-02-03}, {check: determinism, program: other, "
      "reason: r},"
      "{check: determinism, setting: t, reason: r}, {check: determinism, function: main, reason: "
      "r},"
      "{check: contiguity, reason: r}");
  EXPECT_EQ(report.verdict(), Verdict::fail);
  ASSERT_EQ(report.findings.size(), 6);
  EXPECT_THAT(report.findings[1].message, HasSubstr("samegrind.yaml:3 expired after 2001-02-03."));
  for (size_t i = 2; i < 6; ++i)
    EXPECT_THAT(report.findings[i].message, HasSubstr("samegrind.yaml:3 matches nothing."));
}

TEST_F(Waiving, ThoseForWhatDidNotRunAreLeftAlone) {
  const std::string waiver = "{check: golden, setting: b, reason: r}";
  EXPECT_THAT(findings_with(waiver, two_settings, {.settings = {"a"}}), IsEmpty());
  EXPECT_THAT(findings_with(waiver, two_settings, {.settings = {"b"}}),
              ElementsAre("warning waiver /"));
  EXPECT_THAT(
      findings_with(waiver, two_settings, {.settings = {"b"}, .checks = {{"golden", Level::off}}}),
      IsEmpty());
  EXPECT_THAT(findings_with("{check: cpu-invariance, setting: b, reason: r}", two_settings,
                            {.settings = {"b"}}),
              IsEmpty());
}

TEST_F(Waiving, CannotPassAProgramThatWasNeverChecked) {
  script = [](const Job&) { return ScriptedRun{.ending = {.code = 1}}; };
  const std::string waivers = "{check: run, reason: r}, {check: golden, reason: r}";
  EXPECT_THAT(findings_with(waivers, "repeats: 1\ngolden_dir: g"),
              ElementsAre("waived run p/a", "warning waiver /", "error run p/"));
  EXPECT_THAT(findings_with(waivers, "repeats: 1\ngolden_dir: g", {.update = true}),
              testing::Contains("error golden p/"));
}

using Repeats = Scripted;

TEST_F(Repeats, OneThatFailsBesideOneThatPassesGetsAHuntButAFailingSettingDoesNot) {
  scripted_suite("settings: {a: {}, b: {}}");
  script = [](const Job& run) {
    return ScriptedRun{.ending = {.code = run.setting == "b" || run.repeat == 1 ? 1 : 0}};
  };
  std::set<std::string> hunted;
  for (const Finding& finding : run_suite().findings) {
    if (!finding.hunt.empty()) hunted.insert(finding.setting);
  }
  EXPECT_THAT(hunted, ElementsAre("a"));
}

TEST(Sameness, AShellsWaitingExcusesLibrariesUnlessTheScheduleIsPinned) {
  Sample run{.has_children = true};
  const auto is_excused = [&](const std::string& object) {
    run.inputs = std::make_shared<RunInputs>(RunInputs{{{object, {}}}});
    return !excuse_for_libraries(run, Sample(run)).empty();
  };
  EXPECT_TRUE(is_excused("/usr/bin/dash"));
  EXPECT_FALSE(is_excused("/usr/bin/make"));
  run.is_scheduled = true;
  EXPECT_FALSE(is_excused("/usr/bin/dash"));
}

TEST_F(Repeats, LongerProcessIdsExcuseLibraryCodeAlone) {
  // For each repeat, its process id and the costs of a library and of own code.
  const auto findings = [&](const std::vector<std::tuple<pid_t, uint64_t, uint64_t>>& repeats) {
    script = [=](const Job& run) {
      const auto [pid, in_library, own] = repeats.at(run.repeat % repeats.size());
      return ScriptedRun{.main = {"main", own, {library("itoa", in_library)}}, .pid = pid};
    };
    scripted_suite(fmt::format("repeats: {}", repeats.size()));
    return summary_of_findings(run_suite());
  };
  EXPECT_THAT(findings({{99, 1, 1}, {100, 1, 1}}), IsEmpty());
  EXPECT_THAT(findings({{99, 1, 1}, {100, 2, 1}}), ElementsAre("warning determinism p/a main"));
  EXPECT_THAT(findings({{99, 1, 1}, {100, 2, 2}}), ElementsAre("error determinism p/a main"));
  EXPECT_THAT(findings({{99, 1, 1}, {100, 2, 1}, {101, 3, 1}}),
              ElementsAre("error determinism p/a main"));
}

}  // namespace
}  // namespace samegrind
