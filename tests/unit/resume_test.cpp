// `run --resume`, what `keep` leaves on the disk, and the journal that both rest on.
#include <fmt/format.h>

#include <csignal>
#include <map>
#include <memory>

#include "report/json.h"
#include "runs/results/summary.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

class Resuming : public Scripted {
 protected:
  /// The runs that `--resume` does again.
  Strings redone() {
    report = run_suite({.resume = true});
    return started;
  }
  void two_programs(const std::string& top, const std::string& second = "") {
    scripted_suite(top, {{"p", ""}, {"q", second}});
  }
  void make_flaky(unsigned repeat) {
    script = [repeat](const Job& run) {
      return ScriptedRun{{"main", run.program->name == "p" && run.repeat == repeat ? 2U : 1U}};
    };
  }

  Report report;
};

TEST_F(Resuming, DoesOnlyWhatAnInterruptLeft) {
  two_programs("");
  const std::string whole = json_of(run_suite());
  EXPECT_EQ(run_suite({}, 3).verdict(), Verdict::incomplete);
  EXPECT_THAT(redone(), ElementsAre("q/a/1"));
  EXPECT_EQ(as_if_fresh(json_of(report)), whole);
  EXPECT_THAT(redone(), IsEmpty());
}

TEST_F(Resuming, RedoesTheRunsWhoseBinaryInputFilesOrProfilerHaveChanged) {
  two_programs("repeats: 1");
  write("input", "first");
  EXPECT_THAT(redone(), ElementsAre("p/a/0", "q/a/0"));
  write("p", "p");
  EXPECT_THAT(redone(), IsEmpty());
  write("p", "rebuilt");
  EXPECT_THAT(redone(), ElementsAre("p/a/0"));
  write("input", "second");
  EXPECT_THAT(redone(), ElementsAre("p/a/0", "q/a/0"));
  append_to_file(path("out/runs/p/a/0/callgrind.out"), "\n");
  EXPECT_THAT(redone(), ElementsAre("p/a/0"));
  write("profiler", "another");
  EXPECT_THAT(redone(), ElementsAre("p/a/0", "q/a/0"));
  two_programs("repeats: 2");
  EXPECT_THAT(redone(), ElementsAre("p/a/1", "q/a/1"));
}

TEST_F(Resuming, RedoesTheRunsOfAProgramWithAnotherValueOfAnyKey) {
  const std::map<std::string, std::string> values = {
      {"cwd", "/"},
      {"stdin", "r"},
      {"env", "{A: b}"},
      {"exit_code", "1"},
      {"children_may_crash", "true"},
      {"overlap", "false"},
      {"timeout", "7s"},
      {"engine", "counter"},
      {"profiler_args", "-v"},
      {"threads", "cost"},
      {"dispatches", "true"},
      {"own", "x"},
      {"compare_output", "false"},
      {"inline_markers", "required"},
      {"pin", "time"},
      {"golden", "cost"},
      {"limits", "{instructions: {max: 9}}"},
      {"measurements", "{x: {limits: {instructions: 0}}}"},
      {"checks", "{run: warn}"}};
  const std::string message = error_of([&] { two_programs("", "zzzzzzzz: 1"); });
  for (const std::string& key :
       split(replace_all(message.substr(message.find("expected ") + 9), " or ", " "), ", ")) {
    // The last three replace the program by others.
    if (is_among(key, {"command", "region", "cases", "exclude_cases"})) continue;
    ASSERT_TRUE(values.contains(key)) << "this test needs a value for " << key;
    two_programs("repeats: 1");
    redone();
    two_programs("repeats: 1", key + ": " + values.at(key));
    EXPECT_THAT(redone(), ElementsAre("q/a/0")) << key;
  }
}

TEST_F(Resuming, RedoesARunThatWasKilledButNotOneThatCrashed) {
  script = [](const Job& run) {
    return ScriptedRun{
        .ending = {Ending::Kind::signalled, run.program->name == "p" ? SIGTERM : SIGABRT}};
  };
  two_programs("repeats: 1");
  EXPECT_THAT(summary_of_findings(run_suite()), ElementsAre("error run p/a", "error run q/a"));
  EXPECT_THAT(redone(), ElementsAre("p/a/0"));
}

TEST_F(Resuming, RemembersAFlakeWhoseProfilesAreGone) {
  make_flaky(1);
  two_programs("keep: none");
  const Report first = run_suite();
  ASSERT_THAT(summary_of_findings(first), ElementsAre("error determinism p/a main"));
  EXPECT_FALSE(exists("out/runs"));
  EXPECT_THAT(redone(), IsEmpty());
  EXPECT_EQ(as_if_fresh(json_of(report)), json_of(first));
}

TEST_F(Resuming, ANarrowerSelectionHearsWhatWasFirstSaidOfAnotherSetting) {
  scripted_suite("settings: {a: {}, b: {}}\nchecks: {attribution: error}");
  EXPECT_THAT(summary_of_findings(run_suite()), ElementsAre("error attribution p/a"));
  EXPECT_THAT(summary_of_findings(run_suite({.selection = {.settings = {"b"}}, .resume = true})),
              ElementsAre("error attribution p/b"));
  EXPECT_THAT(started, IsEmpty());
}

TEST_F(Resuming, RedoesARunWhoseLayoutMovedOnlyWhereThatCanFailIt) {
  for (const auto& [level, again] : {std::pair("warn", Strings{"q/a/0", "q/a/1"}),
                                     {"error", Strings{"p/a/1", "q/a/0", "q/a/1"}}}) {
    const std::string top = fmt::format("checks: {{attribution: off, contiguity: {}}}", level);
    scripted_suite(top);
    run_suite();
    two_programs(top);
    EXPECT_EQ(redone(), again) << level;
  }
}

using Retention = Resuming;

TEST_F(Retention, FailingKeepsTheFirstOfEachKindOfRepeatInAFailingCell) {
  make_flaky(2);
  two_programs("repeats: 4\nkeep: failing");
  report = run_suite();
  EXPECT_THAT(kept(), ElementsAre("p/a/0", "p/a/2"));
  EXPECT_EQ(report.findings.at(0).profile, "runs/p/a/2/callgrind.out");
  EXPECT_THAT(report.matrix->runs.at(1).profiles, IsEmpty());
}

TEST_F(Retention, FailingKeepsTheCellThatAFailureWasComparedWith) {
  script = [](const Job& run) { return ScriptedRun{{"main", run.setting == "c" ? 2U : 1U}}; };
  scripted_suite("settings: {a: {}, b: {}, c: {}}\nkeep: failing");
  run_suite();
  EXPECT_THAT(kept(), ElementsAre("p/a/0", "p/c/0"));
}

TEST_F(Retention, NoneClearsTheDiskWhileTheMatrixRunsAndKeepsWhatIsStillNeeded) {
  two_programs("repeats: 3\nkeep: none");
  run_suite({}, 5);
  EXPECT_THAT(kept(), testing::Contains("q/a/0"));
  EXPECT_THAT(kept(), Not(testing::Contains(testing::AnyOf("p/a/0", "q/a/1"))));
  EXPECT_THAT(redone(), ElementsAre("q/a/2"));
  EXPECT_THAT(kept(), IsEmpty());
}

using Journals = Resuming;

TEST_F(Journals, KeepAllOfAMeasurementAndShareWhatRunsHaveInCommon) {
  Sample run{.program = "p\xff",
             .setting = "a",
             .repeat = 3,
             .folder = "runs/0",
             .profiles = {"x"},
             .state = SampleState::usable,
             .costs = {{"", {{"Ir", 9}, {"D1mr", 2}}}, {"BM_sort/100", {{"Ir", UINT64_MAX}}}},
             .instructions = 9,
             .own_instructions = 4,
             .own = {{"/p"}},
             .digests = {.own_costs = {1, 2}},
             .attribution = std::make_shared<const Findings>(Findings{{.message = "said once"}})};
  run.findings.emplace_back().explain({{{.function = {"f"}, .self = {-1, 7}, .origin = {"g"}}}});
  JournalContent nothing;
  Journal journal(path("journal"), {}, nothing);
  journal.add(run);
  run.folder = "runs/1";
  journal.add(run);

  const JournalContent content = salvage_journal(path("journal"));
  const Sample& stored = content.runs.at(1);
  EXPECT_EQ(stored.program, "p\xff");
  EXPECT_EQ(stored.instructions, 9);
  EXPECT_EQ(stored.costs.at(1).name, "BM_sort/100");
  EXPECT_EQ(stored.costs.at(1).metrics, run.costs[1].metrics);
  EXPECT_EQ(stored.digests.own_costs, run.digests.own_costs);
  EXPECT_EQ(stored.findings.at(0).difference.value().functions.at(0).origin.name, "g");
  EXPECT_TRUE(stored.findings.at(0).difference.value().functions.at(0).self.before == -1);
  EXPECT_EQ(stored.attribution, content.runs.at(0).attribution);
  EXPECT_EQ(read("journal").find("said once"), read("journal").rfind("said once"));
}

TEST_F(Journals, LoseOnlyTheLinesThatAreTornOrChanged) {
  two_programs("");
  run_suite();
  const std::string whole = read("out/samegrind-journal");
  write("out/samegrind-journal",
        replace_all(whole, "runs/q/a/1", "runs/q/a/7") + "0123 run {\"summ");
  const JournalContent content = salvage_journal(path("out/samegrind-journal"));
  EXPECT_EQ(content.runs.size(), 3);
  EXPECT_EQ(content.skipped_lines, 2);
  EXPECT_THAT(error_of([&] { read_plan(path("out/samegrind-journal")); }),
              HasSubstr("the line was changed or cut short"));
  EXPECT_THAT(redone(), ElementsAre("q/a/1"));
}

TEST_F(Journals, AndSummariesHoldNoValueOfAVariable) {
  make_flaky(1);
  scripted_suite("settings: {a: {env: {TOKEN: hunter2}}}", {{"p", "env: {KEY: hunter2}"}});
  const std::string fresh = json_of(run_suite());
  EXPECT_THAT(read("out/samegrind-journal") + read("out/samegrind-summary"),
              Not(HasSubstr("hunter2")));
  EXPECT_EQ(json_of(read_results(path("out/samegrind-summary")).report), fresh);
}

}  // namespace
}  // namespace samegrind
