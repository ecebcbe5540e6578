// The `regression` check, on scripted programs.
#include <fmt/format.h>

#include "judge/conclusion.h"
#include "report/difference_text.h"
#include "report/formats.h"
#include "report/json.h"
#include "runs/earlier_results.h"
#include "unit/scripted.h"

namespace samegrind {

namespace {

using testing::Contains;

class Regressions : public Scripted {
 protected:
  void runs_as(const Call& main) {
    script = [main](const Job&) { return ScriptedRun{main}; };
  }

  /// Its repeats cost these in turn.
  void costs(const std::vector<uint64_t>& repeats) {
    script = [repeats](const Job& run) {
      return ScriptedRun{{"main", repeats.at(run.repeat % repeats.size())}};
    };
  }

  void record_base() {
    run_suite({.selection = {.checks = {{"regression", Level::off}}}, .out = "base"});
  }

  Report against_base(MatrixOptions options = {}) {
    options.baseline = baseline_in_folder(path("base"), loaded, path("scratch"));
    options.selection.baseline = identity_of(options.baseline);
    return run_suite(options);
  }

  Report change(const Call& before, const Call& after, const std::string& top = "") {
    scripted_suite(top);
    runs_as(before);
    record_base();
    runs_as(after);
    return against_base();
  }

  Verdict verdict_under(const std::string& limit, uint64_t before, uint64_t after) {
    return change({"main", before}, {"main", after}, "limits: {instructions: " + limit + "}")
        .verdict();
  }

  static Strings notices_of(const Report& report) {
    Strings notices;
    for (const Finding& notice : report.notes)
      notices.push_back(notice.program + ": " + notice.message);
    return notices;
  }
};

TEST_F(Regressions, ALimitIsOneSidedAndHasAFloorAndACap) {
  EXPECT_EQ(verdict_under("2%", 1000, 1020), Verdict::pass);
  EXPECT_EQ(verdict_under("2%", 1000, 1021), Verdict::fail);
  EXPECT_EQ(verdict_under("0", 1000, 10), Verdict::pass);
  EXPECT_EQ(verdict_under("0", 1000, 1001), Verdict::fail);
  EXPECT_EQ(verdict_under("{growth: 1%, floor: 100}", 1000, 1099), Verdict::pass);
  EXPECT_EQ(verdict_under("{growth: 1%, floor: 100}", 1000, 1100), Verdict::fail);
  EXPECT_EQ(verdict_under("{max: 5000}", 1000, 5000), Verdict::pass);
  EXPECT_EQ(verdict_under("{growth: 50%, max: 5000}", 6000, 5001), Verdict::fail);
}

TEST_F(Regressions, TheCallerPaysForMoreCallsAndTheCalleeForDearerOnes) {
  const auto program = [](uint64_t times, uint64_t cost) {
    return Call{"main", 5, {{"loop", 5, {{"step", cost, {}, times}}}}};
  };
  EXPECT_THAT(summary_of_findings(change(program(10, 100), program(20, 100))),
              ElementsAre("error regression p/a loop"));
  EXPECT_THAT(summary_of_findings(change(program(10, 100), program(10, 200))),
              ElementsAre("error regression p/a step"));
  // Ten more calls, of which all together have added only 200.
  EXPECT_THAT(details_of(change(program(10, 100), program(20, 60)).findings.at(0)),
              Contains(AllOf(HasSubstr("loop"), testing::EndsWith(": +200"))));
}

TEST_F(Regressions, RenamingAndInliningNeitherFailNorDrawTheBlame) {
  const Call before{"main", 10, {{"old_name", 5000}, {"small", 100}, {"helper", 3000}}};
  EXPECT_THAT(change(before, {"main", 3010, {{"new_name", 5000}, {"small", 100}}}).findings,
              IsEmpty());
  EXPECT_THAT(
      summary_of_findings(change(before, {"main", 3010, {{"new_name", 5000}, {"small", 600}}})),
      ElementsAre("error regression p/a small"));
}

TEST_F(Regressions, GrowthIsDividedAndLibraryCallsCountForTheirCaller) {
  const auto program = [](uint64_t times) {
    return Call{"main",
                1000,
                {{"parse",
                  10,
                  {{"strlen", 30, {}, times, true},
                   {"malloc", 7, {library("_int_malloc", 3)}, times, true}}}}};
  };
  const Report report =
      change(program(1), program(11), "limits: {instructions: 2%, allocations: 0}");
  ASSERT_THAT(summary_of_findings(report),
              ElementsAre("error regression p/a parse", "error regression p/a parse"));
  EXPECT_THAT(report.findings[0].message, HasSubstr("allocations grew from 1 to 11"));
  EXPECT_THAT(details_of(report.findings[1]),
              ElementsAre("own code +0, allocator +100, libraries +300", HasSubstr("): +400"),
                          HasSubstr("1 -> 11 calls, 30 -> 330 instructions"), HasSubstr("malloc")));
}

TEST_F(Regressions, AWaiverTakesOnlyItsFunctionsShare) {
  const auto program = [](uint64_t a, uint64_t b) {
    return Call{"main", 10000, {{"a", a}, {"b", b}}};
  };
  const std::string waiver = "waivers: [{check: regression, function: a, reason: r}]";
  EXPECT_THAT(summary_of_findings(change(program(1, 1), program(5000, 100), waiver)),
              ElementsAre("waived regression p/a a"));
  EXPECT_THAT(summary_of_findings(change(program(1, 1), program(5000, 1000), waiver)),
              ElementsAre("error regression p/a b"));
}

TEST_F(Regressions, RunsAreAddedUntilTheRangesDecideAndItIsAnErrorIfTheyNeverDo) {
  scripted_suite("repeats: 3\nchecks: {attribution: off, determinism: off}");
  costs({1000, 1002, 1004});
  record_base();
  const auto outcome_of = [&](const std::vector<uint64_t>& runs) {
    costs(runs);
    const Report report = against_base();
    return fmt::format("{} runs: {}", started.size(),
                       report.findings.empty() ? "pass" : report.findings[0].message.substr(0, 29));
  };
  EXPECT_EQ(outcome_of({1010, 1020, 1015}), "9 runs: pass");
  EXPECT_EQ(outcome_of({2000, 4000, 20000}), "9 runs: instructions grew from 1,002 ");
  // One run in twelve is no part of the median.
  EXPECT_EQ(outcome_of({1001, 1002, 1003, 1100, 1001, 1002, 1003, 1001, 1002, 1003, 1001, 1002}),
            "15 runs: pass");
  EXPECT_EQ(outcome_of({1000, 1100}), "27 runs: instructions cannot be judged");
  EXPECT_THAT(summary_of_findings(against_base()), ElementsAre("error regression p/a"));
}

TEST_F(Regressions, OneSurvivorOfTheFurtherRunsIsNoExactTotal) {
  scripted_suite("repeats: 2\nchecks: {attribution: off, determinism: off}");
  costs({1000});
  record_base();
  script = [](const Job& run) {
    ScriptedRun scripted{{"main", run.repeat == 1 ? 3000U : 1000U}};
    if (run.repeat > 2) scripted.ending.code = 1;
    return scripted;
  };
  EXPECT_EQ(against_base().verdict(), Verdict::fail);
}

TEST_F(Regressions, TotalsComeFromPinnedRunsAndDeterminismFromTheOthers) {
  const auto flaky = [&](uint64_t pinned_cost, int pinned_status = 0) {
    script = [=](const Job& run) {
      if (run.traced_pins != pins_for_totals) return ScriptedRun{{"main", 5000 + run.repeat % 2}};
      return ScriptedRun{.main = {"main", pinned_cost}, .ending = {.code = pinned_status}};
    };
  };
  scripted_suite("");
  flaky(1000);
  record_base();
  EXPECT_THAT(summary_of_findings(against_base()), ElementsAre("error determinism p/a main"));
  flaky(1021);
  EXPECT_THAT(summary_of_findings(against_base()), Contains("error regression p/a main"));

  // The baseline asks for the pins, also of a program whose repeats agree.
  script = [](const Job& run) {
    return ScriptedRun{{"main", run.traced_pins.empty() ? 5000U : 1000U}};
  };
  EXPECT_THAT(summary_of_findings(against_base()), IsEmpty());

  flaky(1000, 1);
  record_base();
  const Report unpinned = against_base();
  EXPECT_EQ(unpinned.matrix->totals.at(0).metrics.at("instructions"), 5000);
  EXPECT_EQ(unpinned.matrix->totals.at(0).baseline.at("instructions"), 5000);
}

TEST_F(Regressions, AGoldenFileSaysThatATotalIsPinnedAndAnOldOneThatItsCountWasCorrected) {
  scripted_suite("golden_dir: g\nchecks: {attribution: off, determinism: off}",
                 {{"p", "golden: total"}});
  script = [](const Job& run) {
    return ScriptedRun{{"main", run.traced_pins.empty() ? 5000 + run.repeat : 1000}};
  };
  run_suite({.selection = {.update = true}});
  const std::string golden = read("g/p.golden");
  EXPECT_THAT(golden, HasSubstr("total: a = 1000 instructions, pinned\n"));
  for (const auto& [count, level] : {std::pair("900", Level::error), {"5000", Level::warning}}) {
    write("g/p.golden",
          replace_all(replace_all(golden, "version: 3", "version: 2"), "1000 instructions, pinned",
                      count + std::string(" instructions")));
    const Finding finding = run_suite().findings.at(0);
    EXPECT_EQ(finding.level, level);
    EXPECT_THAT(finding.details, Contains(AllOf(HasSubstr("corrected"), HasSubstr("--update"))));
  }
}

TEST_F(Regressions, APinnedGoldenTotalIsNotComparedWithOneThatThePinsBreak) {
  scripted_suite("golden_dir: g\nchecks: {attribution: off, determinism: off}",
                 {{"p", "golden: total"}});
  script = [](const Job& run) {
    return ScriptedRun{{"main", run.traced_pins.empty() ? 500 + run.repeat : 1000}};
  };
  run_suite({.selection = {.update = true}});
  script = [](const Job& run) {
    return ScriptedRun{.main = {"main", 900}, .ending = {.code = run.traced_pins.empty() ? 0 : 1}};
  };
  const Report report = run_suite();
  EXPECT_EQ(report.verdict(), Verdict::fail);
  EXPECT_THAT(report.findings.at(0).message, HasSubstr("cannot be compared"));
}

/// `names` call each other in turn.
Call recursion(const Strings& names, size_t depth) {
  Call call{names[depth % names.size()], 10};
  if (depth > 0) call.callees = {recursion(names, depth - 1)};
  return call;
}

TEST_F(Regressions, UnderRecursionTheBlameAddsUpAndNoFigureExceedsTheTotal) {
  for (const Strings& names : {Strings{"down"}, {"ping", "pong"}, {"a", "b", "c"}}) {
    const Report report =
        change({"main", 5, {recursion(names, 6)}}, {"main", 5, {recursion(names, 300)}});
    const Growth growth = report.findings.at(0).growth.value();
    Amount blamed = 0;
    for (const GrownLine& grown : growth.grown_lines) {
      blamed += grown.growth;
      EXPECT_THAT(names, Contains(grown.place.function));
      for (const GrownCall& call : grown.calls) EXPECT_LE(call.cost.after, growth.total.after);
    }
    EXPECT_NEAR(static_cast<double>(blamed), 2940, 2) << join(names, " ");
  }
}

TEST_F(Regressions, InACycleTheFunctionThatMakesMoreCallsPaysForAllThatTheyLeadTo) {
  const auto parser = [](uint64_t times) {
    const Call leaf{"value", 10, {{"number", 50}}, times};
    return Call{"main", 5, {{"value", 10, {{"array", 20, {leaf}}}}}};
  };
  const Growth growth = change(parser(100), parser(200)).findings.at(0).growth.value();
  EXPECT_EQ(growth.grown_lines.at(0).place.function, "array");
  EXPECT_NEAR(static_cast<double>(growth.grown_lines[0].growth), 6000, 60);
}

/// `odd` calls `even` so many times. `even` costs `last` where it ends the recursion.
Call even_and_odd(unsigned depth, uint64_t times, uint64_t last) {
  if (depth == 0) return {"even", last};
  Call next = even_and_odd(depth - 1, times, last);
  next.times = times;
  return {"even", 100, {{"odd", 90, {next}}}};
}

TEST_F(Regressions, AFurtherCallInACyclePaysForAllThoughMoreCallsNowEndTheRecursion) {
  for (const uint64_t last : {10U, 100U, 1000U}) {
    const Growth growth =
        change({"main", 5, {even_and_odd(8, 1, last)}}, {"main", 5, {even_and_odd(8, 2, last)}})
            .findings.at(0)
            .growth.value();
    // 255 rounds in the place of 8, and 256 ends in the place of one.
    const Amount added = Amount{247} * 190 + 255 * Amount{last};
    EXPECT_TRUE(growth.total.size() == added) << last;
    ASSERT_EQ(growth.grown_lines.size(), 1) << last;
    EXPECT_EQ(growth.grown_lines[0].place.function, "odd");
    EXPECT_TRUE(growth.grown_lines[0].growth == added) << last;
  }
}

TEST_F(Regressions, InACycleAFunctionThatCostsMoreInEachCallPaysForThat) {
  const Growth growth =
      change({"main", 5, {even_and_odd(8, 2, 10)}}, {"main", 5, {even_and_odd(8, 2, 20)}})
          .findings.at(0)
          .growth.value();
  ASSERT_EQ(growth.grown_lines.size(), 1);
  EXPECT_EQ(growth.grown_lines[0].place.function, "even");
  EXPECT_TRUE(growth.grown_lines[0].growth == 2560);
}

TEST_F(Regressions, NothingToCompareWithIsNeverAPass) {
  scripted_suite("limits: {instructions: 2%}");
  EXPECT_THAT(summary_of_findings(run_suite()), ElementsAre("error regression p/"));
  record_base();
  scripted_suite("settings: {other: {}}");
  EXPECT_THAT(summary_of_findings(against_base()), ElementsAre("error regression p/"));
  scripted_suite("", {{"q", ""}});
  EXPECT_THAT(summary_of_findings(against_base()), ElementsAre("error regression q/"));
  EXPECT_THAT(notices_of(against_base()), Contains(HasSubstr("p: the baseline has this program")));
  scripted_suite("", {{"p", ""}, {"q", ""}});
  EXPECT_THAT(summary_of_findings(against_base()), ElementsAre("warning regression q/"));
  scripted_suite("limits: {cycles: 2%}");
  EXPECT_THAT(against_base().findings.at(0).message, HasSubstr("cycles cannot be counted"));
  script = [](const Job&) { return ScriptedRun{.ending = {.code = 1}}; };
  record_base();
  scripted_suite("");
  costs({1});
  EXPECT_THAT(against_base().findings.at(0).message, HasSubstr("The program failed in"));
}

TEST_F(Regressions, AGoldenTotalIsHeldOnlyToTheLimit) {
  scripted_suite("golden_dir: g", {{"p", "golden: total"}});
  costs({1000});
  EXPECT_THAT(run_suite().findings.at(0).message, HasSubstr("p.golden is missing"));
  EXPECT_EQ(run_suite({{.update = true}}).updated.size(), 1);
  EXPECT_THAT(read("g/p.golden"), testing::EndsWith("\n\ntotal: a = 1000 instructions\n"));
  EXPECT_THAT(run_suite({{.update = true}}).updated, IsEmpty());
  costs({1020});
  EXPECT_EQ(run_suite().patch, "");
  costs({900});
  EXPECT_THAT(notices_of(run_suite()), Contains(HasSubstr("run --update, or a later slowdown")));
  costs({1021});
  const Report failed = run_suite();
  EXPECT_THAT(summary_of_findings(failed), ElementsAre("error regression p/a main"));
  EXPECT_THAT(failed.findings[0].advice, HasSubstr("--against REF"));
  EXPECT_THAT(read("out/golden.patch"), HasSubstr("+total: a = 1021 instructions"));
  must("sed -i 's/^toolchain compiler.*/toolchain compiler: older/' g/p.golden");
  EXPECT_THAT(run_suite().findings.at(0).details,
              ElementsAre(HasSubstr("the compiler, from older to")));
  must("sed -i 's/1000/1,000/' g/p.golden");
  EXPECT_THAT(error_of([&] { run_suite(); }), HasSubstr("with digits alone"));
}

TEST_F(Regressions, ShardsResumingAndKeepingNothingGiveTheSameReport) {
  const auto program = [](uint64_t cost) { return Call{"main", 100, {{"f", cost}}}; };
  const Report whole =
      change(program(100), program(200), "keep: none\nsettings: {a: {}, b: {}, c: {}}");
  EXPECT_THAT(
      summary_of_findings(whole),
      ElementsAre("error regression p/a f", "error regression p/b f", "error regression p/c f"));
  EXPECT_EQ(as_if_fresh(json_of(against_base({.resume = true}))), json_of(whole));
  EXPECT_THAT(started, IsEmpty());
  for (const unsigned index : {1U, 2U})
    against_base({.selection = {.shard = Shard{index, 2}}, .out = std::to_string(index)});
  const auto merged = [&] {
    return merge_shards({path("1"), path("2")}, path("merged"), {},
                        [](const Report& r) { return json_of(r); })
        .report;
  };
  EXPECT_EQ(json_of(merged()), json_of(whole));

  // A resumed run is judged against the baseline that it is given now.
  must("rm -r base; cp -r merged base");
  EXPECT_EQ(against_base({.resume = true}).verdict(), Verdict::pass);
  against_base({.selection = {.shard = Shard{2, 2}}, .out = "2"});
  EXPECT_THAT(error_of(merged), HasSubstr("in its baseline"));
}

TEST_F(Regressions, EveryFormatHasTheTotalsOfAPass) {
  const Report report = change({"main", 1500, {{"<f>", 500}}}, {"main", 1500, {{"<f>", 250}}});
  EXPECT_THAT(markdown_of(report, {}),
              HasSubstr("| p: instructions | 2,000 | 1,750 | -12.5% faster |"));
  EXPECT_THAT(html_of(report, {}),
              AllOf(HasSubstr("▼ -12.5% faster"), HasSubstr("▼ &lt;f&gt; <small>-50.0%")));
  for (const std::string& text : {junit_of(report), sarif_of(report, {})})
    EXPECT_THAT(text, HasSubstr("1,750, -12.5% faster, within 2%"));
  EXPECT_EQ((Result{0, bencher_of(report)}.at("/p ~1 a/instructions")), R"({"value":1750})");
  EXPECT_EQ((Result{0, benchmark_action_of(report)}.at("/0")),
            R"({"name":"p / a","unit":"instructions","value":1750})");
  EXPECT_EQ((Result{0, json_of(report)}.at("/measurements/0/baseline/instructions")), "2000");
}

}  // namespace

}  // namespace samegrind
