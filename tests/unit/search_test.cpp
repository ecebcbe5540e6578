// The hunt's search for causes, on scripted programs.
#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>

#include "model/variation_bits.h"
#include "tools/hunt/hunt.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

/// What a scripted program can find out about its run.
class World {
 public:
  World(const Job& run, uint64_t number) : run_(run), number_(number) {}

  [[nodiscard]] bool is_pinned(Source source) const {
    if (run_.traced_pins.has(source)) return true;
    for (const std::string& entry : run_.environment) {
      if (entry.starts_with(VARY_PINS_VARIABLE))
        return (parse_number(entry.substr(entry.find('=') + 1)).value_or(0) &
                Sources{source}.mask) != 0;
    }
    return false;
  }
  /// 0 under its pin, and otherwise the variant if it is varied.
  [[nodiscard]] uint64_t varied(Source source) const {
    return run_.variation && run_.variation->sources.has(source) ? run_.variation->variant : 0;
  }
  /// The same, but another in each run if it is not pinned.
  [[nodiscard]] uint64_t read(Source source) const {
    return is_pinned(source) ? varied(source) : noise();
  }
  /// Another in each run, whatever is pinned.
  [[nodiscard]] uint64_t noise() const { return 1000 + number_; }

 private:
  const Job& run_;
  uint64_t number_;
};

class Searching : public Scripted {
 protected:
  /// Gives "source function" for each cause, with a "?" after the source if it is not proved.
  Strings causes_in(const std::function<ScriptedRun(const World&)>& program, HuntPlan plan = {},
                    const std::string& top = "") {
    scripted_suite(top);
    plan.out = path("out");
    plan.progress = [](const Progress&) {};
    plan.finish = [](HuntReport&) { return ""; };
    ScriptedExecutor executor([&, number = uint64_t{0}](const Job& run) mutable {
      return program(World(run, ++number));
    });
    report = hunt_suite(loaded, plan, executor);
    hunt = report.programs.at(0);
    Strings causes;
    for (const Cause& cause : hunt.causes)
      causes.push_back(fmt::format("{}{} {}", name_of(cause.source), cause.proved ? "" : "?",
                                   cause.culprit.function));
    return causes;
  }

  static ScriptedRun calling(std::vector<Call> callees) {
    return {{"main", 1, std::move(callees)}};
  }

  HuntReport report;
  ProgramHunt hunt;
};

TEST_F(Searching, ACleanProgramIsClearedOfEverySource) {
  EXPECT_THAT(causes_in([](const World&) { return ScriptedRun{}; }), IsEmpty());
  EXPECT_EQ(report.verdict(), Verdict::pass);
  EXPECT_EQ(hunt.cleared, value_sources | Sources{Source::file_state});
  EXPECT_EQ(hunt.clean_trials, 20);
  EXPECT_THAT(kept(), ElementsAre("p/hunt/0"));
}

TEST_F(Searching, ProvesEachSourceAloneAndNamesTheOriginRatherThanItsCallee) {
  for (const Source source : (value_sources - Sources{Source::cpu_features}).list()) {
    EXPECT_THAT(causes_in([&](const World& world) {
                  const uint64_t n = 1 + world.varied(source);
                  return calling({{"decide", n, {{"pay", 1000, {}, n}}}});
                }),
                ElementsAre(fmt::format("{} decide", name_of(source))));
    EXPECT_EQ(hunt.causes.at(0).culprit.consequences.at(0).function, "pay");
    EXPECT_FALSE(hunt.cleared.has(source));
  }
}

TEST_F(Searching, ReportsEveryCauseAlsoARareOneAndThoseThatActTogether) {
  EXPECT_THAT(causes_in([](const World& world) {
                const bool both =
                    world.varied(Source::time) != 0 && world.varied(Source::heap_contents) != 0;
                return calling({{"rare", world.varied(Source::cpu_count) == 17 ? 2U : 1U},
                                {"together", both ? 2U : 1U}});
              }),
              ElementsAre("time together", "heap-contents together", "cpu-count rare"));
  EXPECT_THAT(hunt.causes.at(0).evidence.at(0), HasSubstr("while heap-contents is varied"));
}

TEST_F(Searching, NoiseInOneFunctionIsUnprovedAndHidesNoCauseInAnother) {
  EXPECT_THAT(
      causes_in([](const World& world) {
        return calling({{"noisy", world.noise()}, {"seeded", 1 + world.read(Source::getrandom)}});
      }),
      ElementsAre("getrandom seeded", "unknown? noisy"));
}

TEST_F(Searching, ACostThatMovesOnlyInALibraryIsACauseIfRunWouldSeeIt) {
  EXPECT_THAT(causes_in([](const World& world) {
                return calling(
                    {{"pays", 1, {library("fill", 1 + world.read(Source::time))}},
                     {"allocates", 1, {library("malloc", 1 + world.varied(Source::heap_layout))}}});
              }),
              ElementsAre("time pays"));
}

// Noise with two values is the worst case, since a run that differs is then repeated by luck.
TEST_F(Searching, NoiseIsNeverProvedToBeASource) {
  // A second worker would only spin.
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  constexpr uint64_t seeds = 2000;
  uint64_t unproved = 0;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    HuntPlan plan;
    plan.selection.checks = {{"profiler", Level::off}};
    plan.focus = seed % 2 == 0 ? Focus{changing_sources, 1} : Focus{{Source::time}, 1};
    const uint64_t percent = 10 + seed % 5 * 10;
    const Strings causes = causes_in(
        [&](const World& world) {
          return ScriptedRun{
              {"main",
               digest_of(fmt::format("{} {}", seed, world.noise())).low % 100 < percent ? 2U : 1U}};
        },
        plan);
    ASSERT_THAT(causes, testing::Each("unknown? main")) << seed;
    unproved += causes.size();
  }
  EXPECT_GT(unproved, seeds / 4);
}

TEST_F(Searching, OutputAndEndingsCountToo) {
  EXPECT_THAT(causes_in([](const World& world) {
                return ScriptedRun{
                    .output = std::to_string(world.varied(Source::pid)),
                    .ending = {.code = world.varied(Source::directory_order) != 0 ? 1 : 0}};
              }),
              ElementsAre("pid ", "directory-order "));
  EXPECT_THAT(hunt.causes.at(0).evidence,
              testing::Contains(HasSubstr("It prints something else on stdout")));
  EXPECT_THAT(hunt.causes.at(1).evidence, testing::Contains(HasSubstr("exited with status 1")));
}

TEST_F(Searching, DropsAPinThatTheProgramCannotBear) {
  EXPECT_THAT(causes_in([](const World& world) {
                return ScriptedRun{.ending = {.code = world.is_pinned(Source::pid) ? 1 : 0}};
              }),
              IsEmpty());
  EXPECT_THAT(hunt.notices, ElementsAre(HasSubstr("fails when pid is pinned")));
  EXPECT_FALSE(hunt.cleared.has(Source::pid));
}

TEST_F(Searching, DropsAPinThatSendsTheProgramAnotherWay) {
  EXPECT_THAT(causes_in([](const World& world) {
                return ScriptedRun{{"main", world.is_pinned(Source::time) ? 1U : 2U}};
              }),
              IsEmpty());
  EXPECT_THAT(hunt.notices, ElementsAre(HasSubstr("runs otherwise when time is pinned")));
  EXPECT_EQ(hunt.outcomes.size(), 1);
  EXPECT_FALSE(hunt.cleared.has(Source::time));
}

TEST_F(Searching, CannotTellIfTheProgramCannotBearAnyPin) {
  EXPECT_THAT(
      causes_in([](const World& world) {
        return ScriptedRun{.ending = {.code = world.is_pinned(Source::environment) ? 1 : 0}};
      }),
      IsEmpty());
  EXPECT_EQ(report.verdict(), Verdict::incomplete);
  EXPECT_THAT(hunt.notices, ElementsAre(HasSubstr("fails whenever samegrind's library of pins")));
}

TEST_F(Searching, LeavesAloneWhatTheSuitePins) {
  EXPECT_THAT(causes_in(
                  [](const World& world) {
                    return ScriptedRun{{"main", 1 + world.read(Source::time)}};
                  },
                  {}, "pin: time"),
              IsEmpty());
  EXPECT_THAT(hunt.notices, ElementsAre(HasSubstr("the suite pins time")));
}

TEST_F(Searching, KeepsToItsBudgetAndSaysSoIfThatIsTooSmall) {
  const auto program = [](const World& world) {
    return ScriptedRun{{"main", 1 + world.varied(Source::environment)}};
  };
  EXPECT_THAT(causes_in(program, {.runs = 7}), ElementsAre("unknown? main"));
  EXPECT_EQ(hunt.runs, 6);
  EXPECT_THAT(hunt.causes.at(0).advice(), HasSubstr("Raise --runs"));
  EXPECT_THAT(causes_in(program, {.runs = 4}), IsEmpty());
  EXPECT_EQ(report.verdict(), Verdict::incomplete);
}

}  // namespace
}  // namespace samegrind
