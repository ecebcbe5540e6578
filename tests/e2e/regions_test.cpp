#include <fmt/format.h>

#include "support/sandbox.h"

// `region`, and named dumps.
namespace samegrind {

namespace {

class Regions : public Sandbox {
 protected:
  /// To the nearest thousand rounds of `spin`.
  static Strings rounds_in(const Result& result) {
    Strings rounds;
    for (size_t i = 0; i < result.count("/measurements"); ++i) {
      const std::string at = fmt::format("/measurements/{}/", i);
      rounds.push_back(fmt::format(
          "{} {}", result.at(at + "name"),
          (parse_number(result.at(at + "metrics/instructions")).value_or(0) + 1000) / 2000));
    }
    return rounds;
  }

  /// `spin(n)` takes two instructions a round, for n thousand rounds.
  void build(const std::string& source, const std::string& compiler = "gcc -O1") const {
    compile(
        "prog",
        R"(OUTLINE void spin(long n) { n *= 1000; __asm__ volatile("1: dec %0; jnz 1b" : "+r"(n)); })"
        "\n" +
            source,
        compiler);
  }
};

TEST_F(Regions, CountAllThatTheyCallUnderRecursionAndNestingAndInAnyThread) {
  build(R"(OUTLINE void parse_list(int depth);
OUTLINE void parse_item(int depth) { spin(10); if (depth) parse_list(depth - 1); }
OUTLINE void parse_list(int depth) { spin(100); parse_item(depth); }
OUTLINE void parse_self(int depth) { spin(7); if (depth) parse_self(depth - 1); spin(1); }
OUTLINE void* parse_elsewhere(void* p) { spin(50); return p; }
int main(void) {
  pthread_t thread;
  spin(5000);
  parse_list(2);
  parse_self(3);
  pthread_create(&thread, 0, parse_elsewhere, 0);
  pthread_join(thread, 0);
})");
  suite("repeats: 1", "region: ['parse_*']");
  const Result result = run();
  EXPECT_THAT(rounds_in(result), ElementsAre("parse_elsewhere 50", "parse_item 230",
                                             "parse_list 330", "parse_self 32"))
      << result;
  EXPECT_THAT(result.at("/notices"),
              HasSubstr("hands to another thread, or to a program that it starts, is not counted"));
}

TEST_F(Regions, GoOnThroughACompilersCopiesAndPointersInTheirNames) {
  build(
      R"(static __attribute__((noinline)) void walk(const char* text, int n) { spin(n); if (*text) walk(text + 1, n); spin(n); }
int main(int count, char** words) { walk("a", 10); walk(words[count - 1] + 5, count * 100); })",
      "g++ -O3 -fipa-cp-clone");
  suite("repeats: 1", "region: walk");
  uint64_t sum = 0;
  for (const std::string& rounds : rounds_in(run()))
    sum += parse_number(rounds.substr(rounds.rfind(' ') + 1)).value_or(0);
  EXPECT_EQ(sum, 440);
}

TEST_F(Regions, AloneAreJudgedAndTheirAllocationsCounted) {
  const std::string source = R"(#include <sys/random.h>
void* volatile kept;
OUTLINE void take(void) { kept = malloc(8); }
OUTLINE void region(void) {
  take();
  spin(%);
}
int main(void) {
  unsigned char luck[4];
  region();
  getrandom(luck, 4, 0);
  for (int i = 0; i < luck[0] + luck[1] + luck[2] + luck[3]; ++i) { take(); printf("%d", luck[i % 4]); }
})";
  build(replace_all(source, "(%)", "(100)"));
  suite("repeats: 3\nchecks: {profiler: off}", "region: region");
  const Result before = run("--out before");
  EXPECT_EQ(before.count("/findings"), 0) << before;
  EXPECT_EQ(before.at("/measurements/0/metrics/allocations"), "1");
  build(replace_all(source, "spin(%);", "for (int i = 0; i < 2; ++i) spin(100);"));
  const Result after = run("--baseline before");
  EXPECT_THAT(after.found("regression", "measurement"), ElementsAre("region")) << after;
  EXPECT_THAT(after.found("regression", "line"), ElementsAre("7"));
}

TEST_F(Regions, ThatCannotBeMeasuredAreErrorsThatSayWhy) {
  build(R"(INLINE void folded(void) { spin(1); }
void unused(void) { spin(2); }
OUTLINE void parse(void) { spin(3); }
int main(void) { folded(); parse(); })");
  suite("repeats: 1", "region: [parse, folded, unused, prase]");
  const Result result = run();
  EXPECT_THAT(
      result.found("run", "message"),
      ElementsAre(HasSubstr("was inlined away: folded ran only inside main"),
                  HasSubstr("\"unused\" never ran"), HasSubstr("\"prase\" matches no function")));
  EXPECT_THAT(result.found("run", "details")[2], HasSubstr("did you mean \\\"parse\\\""));
  EXPECT_THAT(rounds_in(result), ElementsAre("parse 3"));
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(shell("samegrind hunt --measurement folded").status, 1);
  build(
      "OUTLINE void scan(void) __asm__(\"_ZN6markup4scanEv\");\nvoid scan(void) { spin(1); }\nint "
      "main(void) { scan(); }");
  suite("repeats: 1", "region: [scan]");
  EXPECT_THAT(run().found("run", "details"), ElementsAre(HasSubstr("markup::scan")));
}

TEST_F(Regions, ThatAPatternOnceMatchedFailWhenTheyAreInlinedAway) {
  const std::string source = R"(OUTLINE void parse_a(void) { spin(1); }
KIND void parse_b(void) { spin(2); }
INLINE void parse_never(void) { spin(3); }
int main(void) { parse_a(); parse_b(); parse_never(); })";
  build(replace_all(source, "KIND", "OUTLINE"));
  suite("repeats: 1\ngolden_dir: golden", "region: ['parse_*']");
  must("samegrind run --update");
  build(replace_all(source, "KIND", "INLINE"));
  const Result result = run();
  EXPECT_THAT(result.errors(), ElementsAre("regression")) << result;
  EXPECT_THAT(result.found("regression", "message"),
              ElementsAre(HasSubstr("\"parse_b\" was inlined away since golden/prog.golden")));
}

class Dumps : public Regions {};

TEST_F(Dumps, AreMeasurementsOfTheirOwnWhileOlderLevelsKeepTheirSums) {
  const std::string source = R"(#include <valgrind/callgrind.h>
int main(void) {
  CALLGRIND_ZERO_STATS;
  for (int i = 0; i < SMALL; ++i) spin(10);
  CALLGRIND_DUMP_STATS_AT("small");
  spin(10000);
  CALLGRIND_DUMP_STATS_AT("large");
  spin(5);
  CALLGRIND_DUMP_STATS_AT("small");
  spin(77);
})";
  build(source, "gcc -O1 -DSMALL=1");
  suite("repeats: 1\ngolden_dir: golden", "golden: total");
  EXPECT_THAT(rounds_in(run("--update --out before")), ElementsAre("small 15", "large 10000"));
  suite("repeats: 1\ngolden_dir: old", "golden: cost");
  must("samegrind run --update");
  EXPECT_THAT(read("old/prog.golden"),
              AllOf(HasSubstr("calls: spin x 4"), Not(HasSubstr("small"))));

  build(source, "gcc -O1 -DSMALL=10");
  suite("repeats: 1\ngolden_dir: golden", "golden: total");
  EXPECT_THAT(run().found("regression", "measurement"), ElementsAre("small"));
  const Result result = run("--baseline before");
  EXPECT_THAT(result.found("regression", "line"), ElementsAre("5")) << result;
  EXPECT_THAT(result.found("regression", "reproduce"),
              ElementsAre(Not(HasSubstr("--measurement"))));

  build(replace_all(source, "\"large\"", "\"renamed\""), "gcc -O1 -DSMALL=1");
  const Result renamed = run();
  EXPECT_EQ(renamed.status, 0) << renamed;
  EXPECT_THAT(renamed.found("regression", "message"),
              ElementsAre(HasSubstr("The measurement is new")));
  EXPECT_THAT(renamed.at("/notices"), HasSubstr("and so not judged: large"));
}

TEST_F(Dumps, AsCodSpeedAndGungraunWriteThem) {
  build(R"(#include <valgrind/callgrind.h>
int main(int count, char** words) {
  CALLGRIND_DUMP_STATS_AT("Metadata: codspeed-cpp 1.0");
  for (int i = 1; i <= 2; ++i) {
    spin(500);
    CALLGRIND_ZERO_STATS;
    if (count == 1) CALLGRIND_START_INSTRUMENTATION; else CALLGRIND_TOGGLE_COLLECT;
    spin(20 * i);
    if (count == 1) CALLGRIND_STOP_INSTRUMENTATION; else CALLGRIND_TOGGLE_COLLECT;
    CALLGRIND_DUMP_STATS_AT(i == 1 ? "bench.c::one" : "bench.c::two");
  }
})");
  for (const char* program : {"command: ./prog, profiler_args: --instr-atstart=no",
                              "command: ./prog x, profiler_args: --collect-atstart=no"}) {
    write("samegrind.yaml", fmt::format("settings: {{a: {{}}}}\nprograms: {{p: {{{}}}}}", program));
    const Result result = run();
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(rounds_in(result), ElementsAre("bench.c::one 20", "bench.c::two 40")) << program;
  }
}

}  // namespace

}  // namespace samegrind
