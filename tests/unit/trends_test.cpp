
#include "support/sandbox.h"
#include "tools/history/history.h"

namespace samegrind {
namespace {

/// One letter a night for the golden check of one program: passed, Failed, waived, not judged,
/// absent, or run under another setting.
Trends trends_from(std::string_view letters) {
  std::vector<Night> nights;
  for (const char letter : letters) {
    Night& night = nights.emplace_back();
    night.settings = {letter == 's' ? "other" : "usual"};
    if (letter != 'a') night.programs["p"].judged = {letter == 'n' ? "run" : "golden"};
    if (letter == 'F' || letter == 'w')
      night.failures = {
          {"p", "golden", "f", letter == 'F' ? Level::error : Level::waived, "", {"usual"}}};
  }
  return trends_of(nights);
}

std::string state_after(std::string_view letters) {
  const Trends trends = trends_from(letters);
  std::string state;
  for (const auto& [word, stories] : {std::pair("new", trends.fresh),
                                      {"fixed", trends.fixed},
                                      {"lasting", trends.lasting},
                                      {"unchecked", trends.unchecked}}) {
    for (const FailureStory& story : stories) state += word + std::to_string(story.since);
  }
  return state;
}

TEST(NightlyTrends, OnlyANightThatCouldShowAFailureEndsIt) {
  EXPECT_EQ(state_after("F"), "new0");
  EXPECT_EQ(state_after("pFpF"), "new3");
  EXPECT_EQ(state_after("pFFp"), "fixed1");
  EXPECT_EQ(state_after("pFpp"), "");
  EXPECT_EQ(state_after("pFwnasF"), "lasting1");
  EXPECT_EQ(state_after("pFwnasp"), "fixed1");
  for (const char* letters : {"pFw", "pFn", "pFa", "pFs", "pFnnn"})
    EXPECT_EQ(state_after(letters), "unchecked1") << letters;
  const FailureStory story = trends_from("FpFpnFnF").lasting.at(0);
  EXPECT_EQ(story.last_passed, 3);
  EXPECT_EQ(story.failed_nights, 2);
  EXPECT_EQ(story.earlier_spells, 2);
}

TEST(NightlyTrends, TheIntervalIsWilsons) {
  // Newcombe, Statistics in Medicine 17 (1998), table II.
  EXPECT_NEAR(flake_rate(81, 263).low, 0.2553, 0.0001);
  EXPECT_NEAR(flake_rate(81, 263).high, 0.3662, 0.0001);
  EXPECT_EQ(flake_rate(0, 20).low, 0);
  EXPECT_NEAR(flake_rate(0, 20).high, 0.1611, 0.0001);
}

TEST(NightlyTrends, RatesCoverThirtyNightsAndPlotsNinety) {
  std::vector<Night> nights(100);
  for (size_t i = 0; i < nights.size(); ++i) {
    if (i != 50) nights[i].programs["p"] = {i < 50 ? "old" : "new", {}, 2, i <= 70 ? 1U : 0U, 0, i};
  }
  const ProgramTrend trend = trends_of(nights).programs.at(0);
  EXPECT_EQ(trend.flakes.cells, 60);
  EXPECT_EQ(trend.flakes.flaky, 1);
  EXPECT_EQ(trend.own_cost.values.size(), 90);
  EXPECT_EQ(trend.own_cost.values[0], 10);
  EXPECT_EQ(trend.own_cost.values[40], std::nullopt);
  EXPECT_EQ(trend.own_cost.changes, (std::map<size_t, Strings>{{41, {"compiler: old -> new"}}}));
}

TEST(NightlyTrends, ARunThatFailsOnlySometimesIsAFlakeAndClearsNothingElse) {
  Results results;
  results.programs["p"].levels = {{"run", Level::error}, {"golden", Level::error}};
  Matrix& matrix = results.report.matrix.emplace();
  matrix.repeats = 2;
  matrix.settings.resize(1);
  matrix.runs = {{.program = "p", .state = SampleState::usable}, {.program = "p", .repeat = 1}};
  results.report.findings = {{.check = Check::run, .program = "p", .repeat = 1}};
  const ProgramNight night = night_of(results).programs.at("p");
  EXPECT_EQ(night.flaky_cells, 1);
  EXPECT_THAT(night.judged, ElementsAre("run"));
  results.report.findings = {
      {.check = Check::cpu_invariance, .setting = "b", .reference_setting = "a"}};
  EXPECT_THAT(night_of(results).failures.at(0).settings, ElementsAre("a", "b"));
}

/// One total a night, under a limit of 2%. A negative one comes with another compiler.
std::optional<Drift> drift_of(const std::vector<int>& totals) {
  std::vector<Night> nights;
  std::string compiler = "c";
  for (const int total : totals) {
    if (total < 0) compiler += "+";
    nights.push_back({.settings = {"a"},
                      .programs = {{"p", {compiler}}},
                      .totals = {{.program = "p",
                                  .setting = "a",
                                  .metrics = {{"instructions", std::abs(total)}},
                                  .limits = usual_limits()}}});
  }
  return trends_of(nights).totals.at(0).drift;
}

TEST(NightlyTrends, ADriftIsManyStepsThatEachPassed) {
  const Drift drift = drift_of({1010, 1000, 1015, 1030, 1045}).value_or(Drift{});
  EXPECT_EQ(drift.since, 1);
  EXPECT_EQ(drift.change.size(), 45);
  EXPECT_FALSE(drift_of({1000, 1010, 1020}));
  EXPECT_FALSE(drift_of({1000, 1100, 1110}));
  EXPECT_FALSE(drift_of({1000, -1015, 1030}));
  EXPECT_FALSE(drift_of({1000, 1015, 1030, 1010}));
}

}  // namespace
}  // namespace samegrind
