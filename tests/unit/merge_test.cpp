#include <fmt/format.h>

#include <array>
#include <map>
#include <random>

#include "judge/conclusion.h"
#include "report/difference_text.h"
#include "report/json.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

class Merging : public Scripted {
 protected:
  Report merge(const Strings& names, const Selection& asked = {}) {
    Strings folders;
    for (const std::string& name : names) folders.push_back(path(name));
    return merge_shards(folders, path("merged"), asked,
                        [](const Report& report) { return json_of(report); })
        .report;
  }
  Report run_shard(unsigned index, unsigned count, const std::string& out) {
    return run_suite({.selection = {.shard = Shard{index, count}}, .out = out});
  }
};

TEST_F(Merging, ShardsDivideTheCellsEvenlyAndKeepRepeatsTogether) {
  scripted_suite("settings: {a: {}, b: {}, c: {}}");
  EXPECT_THAT(json_of(run_shard(1, 2, "1")), HasSubstr("`samegrind merge` compares"));
  EXPECT_THAT(started, ElementsAre("p/a/0", "p/a/1", "p/b/0", "p/b/1"));
  run_shard(2, 2, "2");
  EXPECT_THAT(started, ElementsAre("p/c/0", "p/c/1"));
  EXPECT_EQ(run_shard(9, 9, "9").verdict(), Verdict::pass);
  EXPECT_THAT(started, IsEmpty());
}

TEST_F(Merging, ChangesLevelsBeforeItAppliesWaivers) {
  script = [](const Job& run) {
    return ScriptedRun{{"main", 1, {{"f", 9 + 9 * run.repeat}, {"g", 1 + run.repeat}}}};
  };
  scripted_suite("waivers: [{check: determinism, function: f, reason: r}]");
  run_shard(1, 1, "1");
  EXPECT_EQ(summary_of_findings(merge({"1"}, {.strict = true})),
            summary_of_findings(run_suite({{.strict = true}})));
  EXPECT_THAT(summary_of_findings(merge({"1"}, {.checks = {{"determinism", Level::warning}}})),
              ElementsAre("warning determinism p/a g", "waived determinism p/a f"));
  EXPECT_THAT(summary_of_findings(merge({"1"}, {.checks = {{"program", Level::off}}})), IsEmpty());
  EXPECT_THAT(error_of([&] {
                merge({"1"}, {.checks = {{"attribution", Level::error}}});
              }),
              HasSubstr("attribution was not checked"));
}

TEST_F(Merging, RefusesByNameTheShardsThatAreMissingDuplicateDamagedOrForeign) {
  const std::string settings = "settings: {a: {}, b: {}, c: {}}\n";
  scripted_suite(settings + "repeats: 2");
  run_shard(2, 3, "longer");
  scripted_suite(settings + "repeats: 1", {{"p", "exit_code: 4"}});
  run_shard(2, 3, "other");
  scripted_suite(settings + "repeats: 1");
  run_shard(4, 4, "fourth");
  for (const unsigned index : {1U, 2U, 3U}) run_shard(index, 3, std::to_string(index));
  const std::string before = json_of(merge({"1", "2", "3"}));
  must("mkdir empty; cp -r 2 again; cp -r merged old");

  for (const auto& [damage, folders, message] : std::vector<std::array<std::string, 3>>{
           {"", "1 3", "shard 2/3 is missing"},
           {"", "1", "shards 2/3 and 3/3 are missing"},
           {"", "1 nowhere 3", "nowhere does not exist"},
           {"", "1 2 3 empty", "empty is no results folder"},
           {"", "1 2 again 3", "shard 2/3 (again) is a duplicate of 2"},
           {"", "longer 1 3",
            "shard 2/3 (longer) is foreign: it differs from shard 1/3 (1) in its repeats (2, not "
            "1)"},
           {"", "1 2 3 fourth", "number of shards (4, not 3)"},
           {"", "1 other 3", "(other) is foreign: it differs from shard 1/3 (1) in its programs"},
           {"", "old", "old is no shard"},
           {"rm samegrind-summary", "1 x 3", "shard 2/3 (x) has not finished"},
           {"sed -i 2d samegrind-summary", "1 x 3", "shard 2/3 (x) is damaged"},
           {"truncate -s -9 samegrind-journal", "1 x 3", "x/samegrind-journal was changed"},
           {"truncate -s 9 report.json", "1 x 3", "x/report.json was changed"},
           {"echo >>runs/p/b/0/callgrind.out", "1 x 3", "b/0/callgrind.out was changed"},
           {"rm -r runs", "1 x 3", "(x) is damaged: x/runs/p/b/0/callgrind.out is missing"}}) {
    if (!damage.empty()) must("rm -rf x; cp -r 2 x; cd x; " + damage);
    const Strings names = split(folders, " ");
    EXPECT_THAT(replace_all(error_of([&] { merge(names); }), path(""), ""), HasSubstr(message));
  }
  EXPECT_EQ(read("merged/report.json"), before);
}

/// A suite, its programs' behaviour and the ways to run it, all drawn from the test's number.
class AnyWayToRun : public Merging, public testing::WithParamInterface<unsigned> {
 protected:
  /// Not a distribution of the standard library, whose results are left to the implementation.
  size_t draw(size_t choices) { return random_() % choices; }
  std::string one_of(const Strings& choices) { return choices[draw(choices.size())]; }

  void draw_suite() {
    std::map<std::string, std::string> programs;
    for (const char* name : {"p", "q", "r"})
      programs[name] = "golden: {level: cost, functions: ['*']}";
    std::string top = "settings: {a: {}, b: {}, c: {}}\n" + one_of({"", "golden_dir: g\n"});
    script = [](const Job&) { return ScriptedRun{{"main", 1, {{"f"}, {"g"}}}}; };
    scripted_suite(top, programs);
    if (contains(top, "golden")) run_suite({.selection = {.programs = {"p", "q"}, .update = true}});

    top += "keep: " + one_of({"all", "failing", "none"});
    top += "\ncompress: " + one_of({"false", "true"});
    top += "\nrepeats: " + one_of({"1", "2", "3"});
    top += "\nchecks: {attribution: " + one_of({"off", "warn", "error"});
    top += ", contiguity: " + one_of({"warn", "error"});
    top += ", determinism: " + one_of({"off", "error", "error"});
    top += "}\nwaivers: [" +
           one_of({"", "{check: program, function: f, reason: r}",
                   "{check: profiler, setting: a, reason: r}"}) +
           "]";
    scripted_suite(top, programs);
    script = [seed = random_()](const Job& run) {
      const auto sometimes = [&](const char* what, const std::string& place) {
        return digest_of(fmt::format("{} {} {} {}", seed, what, run.program->name, place)).low %
                   12 ==
               0;
      };
      const auto cost = [&](const char* name) {
        return sometimes(name, run.setting) || sometimes(name, run.folder) ? 2U : 1U;
      };
      return ScriptedRun{
          .main = {"main", 1, {{"f", cost("f")}, {"g", cost("g")}}},
          .output = sometimes("output", run.setting) ? "other\n" : "",
          .ending = {.code = sometimes("ending", run.folder) ? 1 : 0},
          .split = sometimes("split", std::to_string(run.layout)) ? Strings{"f"} : Strings{}};
    };
  }

  Selection draw_selection() {
    Selection selection;
    selection.programs = {one_of({"*", "*", "p", "[qr]"})};
    selection.settings = {one_of({"*", "*", "b", "[bc]", "[ac]"})};
    return selection;
  }

  /// Begins with some selection, is interrupted or killed anywhere, and is resumed with this one.
  Report interrupt_and_resume(const Selection& selection, const std::string& out) {
    Selection first = draw(2) == 0 ? selection : draw_selection();
    run_suite({.selection = first, .out = out}, draw(2) == 0 ? SIZE_MAX : draw(20));
    const std::string journal = path(out + "/samegrind-journal");
    if (draw(3) == 0) shorten_file(journal, read_file(journal).size() * draw(100) / 100);
    return run_suite({.selection = selection, .out = out, .resume = true});
  }

 private:
  std::mt19937 random_{GetParam()};
};

TEST_P(AnyWayToRun, GivesTheVerdictOfAFreshWholeRun) {
  for (int round = 0; round < 10; ++round) {
    draw_suite();
    SCOPED_TRACE(read("samegrind.yaml"));
    Selection selection = draw_selection();
    const Strings fresh = verdict_of(run_suite({.selection = selection, .out = "fresh"}));
    ASSERT_EQ(verdict_of(interrupt_and_resume(selection, "resumed")), fresh);

    const auto count = static_cast<unsigned>(1 + draw(5));
    Strings folders;
    for (unsigned index = count; index > 0; --index) {
      selection.shard = {index, count};
      interrupt_and_resume(selection, folders.emplace_back(std::to_string(index)));
    }
    ASSERT_EQ(verdict_of(merge(folders)), fresh) << count << " shards";
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, AnyWayToRun, testing::Range(0U, 12U));

}  // namespace
}  // namespace samegrind
