// `Samegrind-Accept`: how it is read, and what it does in real repositories with scripted runs.
#include "runs/trees/trailers.h"

#include <fmt/format.h>

#include "judge/checks/waivers.h"
#include "judge/conclusion.h"
#include "report/formats.h"
#include "report/json.h"
#include "report/text.h"
#include "suite/loader.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

using testing::Contains;
using testing::Each;

/// "commit|pattern|percent|reason" for each, and then the notes. The commits are c0, c1 and so on.
Strings trailers_in(const Strings& messages, bool is_lenient = false) {
  CommitsSince commits;
  for (const std::string& message : messages)
    commits.messages.emplace_back(fmt::format("c{}", commits.messages.size()), message);
  Findings notes;
  Strings lines;
  for (const Waiver& w : read_trailers(commits, is_lenient, notes))
    lines.push_back(fmt::format("{}|{}|{}|{}", w.commit, w.pattern, w.percent, w.reason));
  for (const Finding& each : notes) lines.push_back(each.message);
  return lines;
}

TEST(TrailerText, ItIsFoundWhereverASquashLeavesIt) {
  for (const std::string lead : {"", "    ", "\t", "* ", "  - ", "• ", "12. "})
    EXPECT_THAT(trailers_in({"A\r\n\r\n" + lead + "Samegrind-Accept: p +5% why\r\n\r\n* B\r\n"}),
                ElementsAre("c0|p|5|why"));
  EXPECT_THAT(trailers_in({"A", "samegrind-ACCEPT :\tp/a + b +3  +0.5%\tnow +7% more"}),
              ElementsAre("c1|p/a + b +3|0.5|now +7% more"));
  EXPECT_THAT(trailers_in({"Explain Samegrind-Accept: it is new\nSamegrind-Accept is a trailer"}),
              IsEmpty());
}

TEST(TrailerText, OneThatCannotBeReadIsQuotedWithItsCommit) {
  for (const std::string value : {"", " p", " p +5%", " +5% why", " p 5% why", " p +5 why",
                                  " p -5% why", " p +% why", " p +1.2.3% why", " p+5% why"})
    EXPECT_THAT(error_of([&] {
                  trailers_in({"A", "B\n\nSamegrind-Accept:" + value + "\n"});
                }),
                AllOf(HasSubstr("commit c1"), HasSubstr("\"Samegrind-Accept:" + value + "\"")));
}

TEST(TrailerText, OnlyALaterLineMakesUpForOneThatCannotBeRead) {
  const std::string bad = "Samegrind-Accept: p 5%\n";
  const std::string good = "Samegrind-Accept: p +5% why\n";
  const auto with_note = ElementsAre(HasSubstr("|p|5|why"), HasSubstr("it accepts nothing"));
  EXPECT_THAT(trailers_in({bad, good}), with_note);
  EXPECT_THAT(trailers_in({bad + "\n* Correct it\n\n" + good}), with_note);
  EXPECT_THAT(trailers_in({good, bad}, true), with_note);
  for (const Strings& messages : {Strings{good, bad}, Strings{bad + good}})
    EXPECT_THAT(error_of([&] { trailers_in(messages); }), HasSubstr("cannot be read"));
}

TEST(TrailerText, ThePrintedLineAcceptsItsMeasurementAndNoOther) {
  const Strings names = {"a b", "a*", "a?b", "a[1]", "a1", "a\\1", "a +5% b", "a/8", "f(char*)"};
  const auto accepted_by = [&](const std::string& line) {
    Findings findings;
    Suite suite;
    suite.waivers = read_trailers({.messages = {{"c", line}}}, false, findings);
    for (const std::string& name : names)
      findings.push_back({.check = Check::regression,
                          .program = "p",
                          .measurement = name,
                          .growth = Growth{"instructions", {1000, 1023}, {usual_growth}}});
    mark_waived(suite, {}, findings);
    Strings accepted;
    for (const Finding& finding : findings) {
      if (finding.level == Level::waived) accepted.push_back(finding.measurement);
    }
    return accepted;
  };
  for (const std::string& name : names)
    EXPECT_THAT(accepted_by(trailer_for("p", name, 2.3)), ElementsAre(name));
  EXPECT_EQ(accepted_by("Samegrind-Accept: p +3% all"), names);
  EXPECT_THAT(accepted_by("Samegrind-Accept: p / a b +3% as shown"), ElementsAre("a b"));
  EXPECT_THAT(accepted_by("Samegrind-Accept: p/f +3% a region"), ElementsAre("f(char*)"));
}

/// The program is its cost under the settings a and b. The base, at 1000 each, has the tag `base`.
class Trailers : public Sandbox {
 protected:
  void SetUp() override {
    write("repo/.gitignore", "/p\n");
    write("repo/samegrind.yaml",
          "profiler: ../profiler\nbuild: [[sh, -c, 'cp p.txt p; chmod +x p']]\nrepeats: 1\n"
          "settings: {a: {}, b: {}}\nchecks: {profiler: off, cpu-invariance: off}\n"
          "programs: {p: {command: ./p}}\n");
    must("touch profiler; chmod +x profiler; git init -qb main repo");
    commit("1000 1000", "Samegrind-Accept: p +900% the base's own");
    in_repo("git tag base");
  }

  std::string in_repo(const std::string& script) const {
    return must(
        "cd repo; export GIT_{AUTHOR,COMMITTER}_NAME=test "
        "GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid\n" +
        script);
  }
  /// Returns its short id.
  std::string commit(const std::string& costs, const std::string& body = "") const {
    write("repo/p.txt", costs);
    write("message", "Change\n\n" + body);
    return in_repo("git add -A; git commit -q --allow-empty -F ../message; git rev-parse HEAD")
        .substr(0, 10);
  }

  static ScriptedRun run_of(const Job& job) {
    const Strings costs = split(read_file(job.program->executable), " ");
    return {{"main", std::stoull(costs.at(job.setting == "a" ? 0 : 1))}};
  }
  [[nodiscard]] Suite load() const { return load_suite(path("repo/samegrind.yaml"), {}); }

  Report against(const Selection& selection = {}, const std::string& out = "out") {
    MatrixOptions options{.selection = selection, .out = path(out)};
    options.json_of = [](const Report& report) { return json_of(report); };
    ScriptedExecutor executor(run_of);
    Base base(load(), "base", {}, executor, options.listener);
    options.base = &base;
    options.selection.baseline = base.commit();
    base.build_checkout(load());
    return run_matrix(load(), options, executor);
  }

  /// "level: the waiver or the line to paste" for each finding.
  static Strings outcomes(const Report& report) {
    Strings lines;
    for (const Finding& f : report.findings)
      lines.push_back(fmt::format("{}: {}{}", name_of(f.level), f.waiver, f.trailer));
    return lines;
  }
  static auto twice(const std::string& outcome) { return ElementsAre(outcome, outcome); }
};

TEST_F(Trailers, TheLineOfAFailureCoversAllItsSettingsAndNoFurtherGrowth) {
  commit("1100 1213");
  const Report failed = against();
  const std::string line = "Samegrind-Accept: p +22% REASON";
  EXPECT_THAT(outcomes(failed), twice("error: " + line));
  for (const std::string& shown :
       {text_of(failed, {}), json_of(failed), markdown_of(failed, {}), html_of(failed, {}),
        junit_of(failed), replace_all(annotations_of(failed, {}), "%25", "%"),
        sarif_of(failed, {})})
    EXPECT_THAT(shown, HasSubstr(line));

  const std::string id = commit("1100 1220", "Samegrind-Accept: p +22% It checks more");
  commit("1100 1220", "Samegrind-Accept: p +15% A smaller one");
  const Report accepted = against();
  EXPECT_EQ(accepted.verdict(), Verdict::pass);
  EXPECT_THAT(outcomes(accepted), twice("waived: It checks more (commit " + id + " accepts +22%)"));
  EXPECT_THAT(text_of(accepted, {}), HasSubstr("grew from 1,000 to 1,220"));
  EXPECT_THAT(outcomes(against({.strict = true})), twice("error: "));

  commit("1000 1221");
  const Report beyond = against();
  EXPECT_THAT(outcomes(beyond), ElementsAre("error: Samegrind-Accept: p +23% REASON"));
  EXPECT_THAT(beyond.findings.at(0).details, Contains(HasSubstr("+22%, which is not enough")));

  in_repo("git tag -f base");
  commit("1023 1221");
  EXPECT_THAT(outcomes(against()), ElementsAre("error: Samegrind-Accept: p +2.3% REASON"));
}

TEST_F(Trailers, ACapIsNotLifted) {
  in_repo("echo 'limits: {instructions: {growth: 2%, max: 1150}}' >>samegrind.yaml");
  commit("1100 1200", "Samegrind-Accept: p +50% why");
  const Report report = against();
  EXPECT_THAT(outcomes(report), ElementsAre(HasSubstr("waived: why"), "error: "));
  EXPECT_THAT(report.findings.at(1).advice, HasSubstr("raise `max`"));
}

TEST_F(Trailers, SeveralStillComeWithTheAdviceOnACap) {
  in_repo("sed -i 's|p: {.*}}|p: {command: ./p}, q: {command: ./p}}|' samegrind.yaml");
  commit("1100 1100");
  EXPECT_THAT(text_of(against(), {}), AllOf(HasSubstr("these lines"), Not(HasSubstr("`max`"))));
  in_repo("echo 'limits: {instructions: {growth: 2%, max: 1050}}' >>samegrind.yaml");
  const Report report = against();
  for (const std::string& shown : {text_of(report, {}), html_of(report, {})})
    EXPECT_THAT(shown, HasSubstr("raise each `max` that is broken, and put these lines"));
}

TEST_F(Trailers, AnAcceptedGrowthSaysThatItsGoldenFileIsBehindUntilThatIsUpdated) {
  const auto update = [&] {
    ScriptedExecutor executor(run_of);
    run_matrix(load(), {.selection = {.update = true}, .out = path("out")}, executor);
  };
  in_repo(
      "printf 'golden_dir: golden\\nlimits: {instructions: 2%%}\\n' >>samegrind.yaml\n"
      "sed -i 's|./p}|./p, golden: total}|' samegrind.yaml; cp p.txt p; chmod +x p");
  update();
  commit("1100 1100", "Samegrind-Accept: p +10% why");
  EXPECT_THAT(text_of(against(), {}), HasSubstr("over its golden file too"));
  update();
  EXPECT_THAT(text_of(against(), {}), AllOf(HasSubstr("why"), Not(HasSubstr("--update"))));
}

TEST_F(Trailers, OneThatMatchesNoMeasurementIsAWarningAndOneThatIsUnreadableAnError) {
  const std::string id =
      commit("1000 1000", "Samegrind-Accept: q +5% mistyped\nSamegrind-Accept: p +5% mended since");
  const Report report = against();
  EXPECT_THAT(summary_of_findings(report), ElementsAre("warning waiver /"));
  EXPECT_THAT(report.findings.at(0).message, HasSubstr("\"q\" in commit " + id));
  EXPECT_THAT(outcomes(against({.shard = Shard{1, 2}})), IsEmpty());

  const std::string bad = commit("1000 1000", "Samegrind-Accept: p");
  EXPECT_THAT(error_of([&] { against(); }), HasSubstr(bad));
  EXPECT_EQ(against({.checks = {{"waiver", Level::off}}}).verdict(), Verdict::pass);
  commit("1000 1000", "Samegrind-Accept: * +0% REASON");
  EXPECT_EQ(against().verdict(), Verdict::pass);
}

TEST_F(Trailers, MergedShardsOfferAndAcceptAsOneRunDoes) {
  const auto merged = [&] {
    against({.shard = Shard{1, 2}}, "1");
    against({.shard = Shard{2, 2}}, "2");
    const auto json = [](const Report& report) { return json_of(report); };
    return outcomes(merge_shards({path("1"), path("2")}, path("merged"), {}, json).report);
  };
  commit("1100 1200");
  EXPECT_THAT(merged(), twice("error: Samegrind-Accept: p +20% REASON"));
  const std::string id = commit("1100 1200", "Samegrind-Accept: p +20% why");
  EXPECT_THAT(merged(), twice("waived: why (commit " + id + " accepts +20%)"));
}

TEST_F(Trailers, BothSidesOfAMergeAndASquashAreRead) {
  in_repo("git checkout -qb topic");
  commit("1100 1100", "Samegrind-Accept: p +10% why");
  commit("1100 1100");
  in_repo("git checkout -q main; git commit -q --allow-empty -m other; git tag -f base");
  for (const char* way : {"git merge -q --no-ff -m merge topic",
                          "git merge -q --squash topic; git commit -q --no-edit"}) {
    in_repo(std::string("git reset -q --hard base; ") + way);
    EXPECT_THAT(outcomes(against()), AllOf(testing::SizeIs(2), Each(HasSubstr("waived: why"))));
  }
}

TEST_F(Trailers, AShallowCloneSaysWhatItCannotSeeAndTakesNoTrailerOfTheBasesPast) {
  in_repo(
      "git branch topic; for i in 1 2 3; do git commit -q --allow-empty -m other; done\n"
      "git tag -f base; git checkout -q topic");
  commit("1100 1100");
  must("mv repo origin; git clone -q --depth=2 --no-tags \"file://$PWD/origin\" repo");
  in_repo("git fetch -q --depth=1 origin tag base");
  const Report report = against();
  EXPECT_THAT(outcomes(report), twice("error: Samegrind-Accept: p +10% REASON"));
  EXPECT_THAT(text_of(report, {}), HasSubstr("git fetch --unshallow"));
  commit("1100 1100", "Samegrind-Accept: p +10% why");
  EXPECT_EQ(against().verdict(), Verdict::pass);
  in_repo("git fetch -q --unshallow");
  EXPECT_THAT(text_of(against(), {}), Not(HasSubstr("shallow")));
}

}  // namespace
}  // namespace samegrind
