#include <fmt/format.h>

#include "support/sandbox.h"

// A case as a unit of its own: in golden files, against a base, in reports, shards and hunts.
namespace samegrind {

namespace {

class Cases : public Sandbox {
 protected:
  void SetUp() override {
    write("prog.cpp", R"(#include <benchmark/benchmark.h>
#include <sys/random.h>
#include <cstdlib>
volatile long sink;
static void work(benchmark::State& state, int n) {
  for (auto _ : state)
    for (int i = 0; i < n; ++i) sink = sink + 1;
}
BENCHMARK_CAPTURE(work, a, 1000);
BENCHMARK_CAPTURE(work, b, 2000);
BENCHMARK_CAPTURE(work, c, 3000);
BENCHMARK_MAIN();
)");
    write("Makefile", "prog: prog.cpp\n\tg++ -O1 -gdwarf-4 prog.cpp -o prog -lbenchmark\n");
    must("make");
  }

  void edit(const std::string& script) const {
    must(fmt::format("sed -i '{}' prog.cpp; make -B", script));
  }

  void gate(const std::string& top = "", const std::string& program = "") const {
    suite("repeats: 1\ngolden_dir: golden\nbuild: make\nchecks: {profiler: off}\n" + top,
          "cases: google-benchmark\n" + program);
  }
};

TEST_F(Cases, ShareOneGoldenFileInWhichANewCasePassesAndAGoneOneIsReported) {
  must("samegrind init -- ./prog");
  EXPECT_THAT(read("samegrind.yaml"), HasSubstr("cases: google-benchmark"));
  EXPECT_THAT(list_folder(path("golden")), ElementsAre("prog.golden"));
  EXPECT_THAT(read("golden/prog.golden"), HasSubstr("measurement: work/b\n  total: baseline = "));

  edit("s/work, a,/work, new,/");
  const Result renamed = run("--repeats 1");
  EXPECT_EQ(renamed.status, 0) << renamed;
  EXPECT_THAT(renamed.found("regression", "measurement"), ElementsAre("work/new"));
  EXPECT_THAT(renamed.at("/notices"), HasSubstr("and so not judged: work/a"));

  edit("s/2000/2400/; s/3000/3600/");
  must("samegrind run --repeats 1 --update --measurement work/b");
  EXPECT_THAT(read("golden/prog.golden"), Not(HasSubstr("work/a")));
  const Result slower = run("--repeats 1 --measurement 'work/[bc]' --report junit=junit.xml");
  EXPECT_THAT(slower.found("regression", "measurement"), ElementsAre("work/c")) << slower;
  EXPECT_EQ(slower.found("regression", "golden_line")[0],
            trim(must("grep -n 'work/c' golden/prog.golden | awk -F: '{print $1 + 1}'")));
  EXPECT_THAT(read("junit.xml"),
              AllOf(HasSubstr(R"(tests="2" failures="1")"),
                    HasSubstr("name=\"prog / work/c / baseline\">\n      <failure")));
  EXPECT_THAT(shell(slower.found("regression", "reproduce")[0]).out,
              HasSubstr("FAIL  1 measurement of 1 program"));
  EXPECT_EQ(run("--repeats 1").status, 1);
  must("git apply samegrind-out/golden.patch; samegrind run --repeats 1");
}

TEST_F(Cases, AreJudgedAgainstABaseThatHasOthers) {
  gate();
  must(
      "git init -q; git add prog.cpp Makefile samegrind.yaml; git -c user.name=t -c "
      "user.email=t@example.invalid commit -qm base");
  edit("s/work, a,/work, new,/; s/3000/3600/");
  for (const char* source : {"built", "cached"}) {
    const Result result = run("--against HEAD");
    EXPECT_THAT(result.found("regression", "level"), ElementsAre("warning", "error", "warning"))
        << source << result;
    EXPECT_THAT(result.found("regression", "measurement"),
                ElementsAre("work/new", "work/c", "(none)"));
    EXPECT_THAT(result.at("/findings/2/message"), HasSubstr("no longer has work/a")) << source;
    EXPECT_EQ(result.at("/measurements/1/baseline"), result.at("/measurements/1/metrics"));
  }
}

TEST_F(Cases, HaveLimitsWaiversAndAHistoryOfTheirOwn) {
  gate(
      "waivers: [{check: regression, measurement: work/b, reason: meant}]",
      "measurements: {work/a: {limits: {instructions: 30%}}, work/x: {limits: {instructions: 0}}}");
  must("samegrind run --update; samegrind report --history h.db");
  edit("s/000)/400)/; s/1400/1200/");
  const Result result = run();
  EXPECT_THAT(result.found("regression", "measurement"), ElementsAre("work/b", "work/c", "(none)"))
      << result;
  EXPECT_THAT(result.found("regression", "level"), ElementsAre("waived", "error", "warning"));
  EXPECT_THAT(result.found("regression", "message")[2],
              HasSubstr("\"work/x\" in `measurements` names no measurement"));
  EXPECT_THAT(shell("samegrind report --history h.db").out, HasSubstr("regression: prog / work/c"));
  EXPECT_EQ(must("sqlite3 h.db \"select count(*) from measurements where name = 'work/a' and "
                 "metric = 'instructions'\""),
            "2\n");
}

TEST_F(Cases, MergeAndResumeToTheVerdictOfOneRun) {
  gate("settings: {baseline: {}, other: {env: {A: b}}}");
  must("samegrind run --update");
  edit("s/2000/2400/");
  const Result whole = run();
  const std::string patch = read("samegrind-out/golden.patch");
  EXPECT_THAT(whole.found("regression", "measurement"), ElementsAre("work/b", "work/b"));
  const Result resumed = run("--resume");
  EXPECT_THAT(resumed.err, HasSubstr("6 of 6 runs kept"));
  EXPECT_EQ(as_if_fresh(resumed.out), whole.out);
  const Result merged = shell(
      "for i in 1 2; do samegrind run --shard $i/2 --out s$i >&2; done; samegrind merge s1 s2 "
      "--format json");
  // The harness reads the machine's load, and whatever it runs can move the profiler's own faults.
  const auto without_splits = [](const std::string& report) {
    Strings lines = split(report, "\n");
    std::erase_if(lines, [](const std::string& line) { return contains(line, "split_functions"); });
    return join(lines, "\n");
  };
  EXPECT_EQ(without_splits(merged.out), without_splits(whole.out));
  EXPECT_EQ(read("samegrind-out/golden.patch"), patch);
}

TEST_F(Cases, NoneAtAllIsNeverAPass) {
  const auto problem = [&](const std::string& program) {
    write("samegrind.yaml", "settings: {a: {}}\nprograms: {p: {" + program + "}}");
    const Result result = run();
    EXPECT_THAT(result.errors(), ElementsAre("run")) << result;
    return result.at("/findings/0/message");
  };
  EXPECT_THAT(problem("command: [./prog, --benchmark_filter=typo], cases: auto"),
              HasSubstr("lists no case to run for --benchmark_filter=typo"));
  EXPECT_THAT(problem("command: [./prog, --wrong], cases: auto"),
              HasSubstr("did not list its cases"));
  EXPECT_THAT(problem("command: ./prog, cases: doctest"),
              HasSubstr("built with Google Benchmark, not with doctest"));
  EXPECT_THAT(problem("command: 'true', cases: auto"), HasSubstr("finds no harness"));
  EXPECT_THAT(
      problem("command: [./prog, --benchmark_filter=typo], cases: auto, checks: {run: warn}"),
      HasSubstr("lists no case"));
  gate();
  EXPECT_THAT(run("--measurement work/d").err,
              HasSubstr("--measurement \"work/d\" matches no measurement; did you mean"));
}

TEST_F(Cases, OneThatFailsIsNamedAndInitSetsItAside) {
  edit(
      R"(s/^BENCHMARK_MAIN/void bad(benchmark::State\& s) { s.SkipWithError("no disk"); } BENCHMARK(bad); &/)");
  gate();
  const Result result = run("--update");
  EXPECT_THAT(result.found("run", "measurement"), ElementsAre("bad")) << result;
  EXPECT_THAT(result.found("run", "details")[0], HasSubstr("no disk"));
  EXPECT_FALSE(exists("golden"));
  EXPECT_THAT(must("rm samegrind.yaml; samegrind init -- ./prog"),
              HasSubstr("does not gate what fails today: prog / bad"));
  EXPECT_EQ(run("--repeats 1").status, 0);
}

TEST_F(Cases, AFlakeInOneIsHuntedAloneAndOneInSetUpIsNone) {
  edit(
      R"(s/^BENCHMARK_MAIN/__attribute__((noinline)) void luck() { unsigned long r; getrandom(\&r, 8, 0); for (; r; r >>= 8) for (int i = r % 256; i > 0; --i) sink = i; }\
void flaky(benchmark::State\& s) { for (auto _ : s) { luck(); luck(); } } BENCHMARK(flaky);\
void steady(benchmark::State\& s) { luck(); for (auto _ : s) sink = 1; } BENCHMARK(steady); &/)");
  suite("repeats: 5\nchecks: {profiler: off}", "cases: auto");
  const Result result = run("--measurement flaky --measurement steady");
  EXPECT_THAT(result.found("determinism", "measurement"), ElementsAre("flaky")) << result;
  const Result hunt = shell("samegrind hunt --format json --measurement flaky --vary getrandom");
  EXPECT_EQ(hunt.at("/causes/0/source") + " " + hunt.at("/causes/0/measurement") + " " +
                hunt.at("/causes/0/function"),
            "getrandom flaky luck()")
      << hunt;
  EXPECT_THAT(hunt.at("/causes/0/reproduce"), HasSubstr("--measurement flaky"));
}

class GoogleTests : public Sandbox {};

TEST_F(GoogleTests, CountNeitherAThreadThatEndedInSetUpNorAPinsOwnWork) {
  write("prog.cpp", R"(#include <gtest/gtest.h>
#include <semaphore.h>
static void* spin(void* gate) {
  if (gate) sem_wait((sem_t*)gate);
  for (volatile int i = 0; i < 100000;) i = i + 1;
  return gate;
}
static void spin_aside() { pthread_t t; pthread_create(&t, 0, spin, 0); pthread_join(t, 0); }
struct Joined : testing::Test { Joined() { spin_aside(); } ~Joined() { spin_aside(); } };
struct Pool : testing::Test { sem_t gate; pthread_t t; Pool() { sem_init(&gate, 0, 0); pthread_create(&t, 0, spin, &gate); } };
TEST_F(Joined, Random) { fclose(fopen("/dev/urandom", "r")); }
TEST_F(Pool, Works) { sem_post(&gate); pthread_join(t, 0); }
TEST(Body, Starts) { spin_aside(); }
)");
  must("g++ -gdwarf-4 prog.cpp -o prog -lgtest_main -lgtest");
  suite("repeats: 1\nchecks: {profiler: off}", "cases: googletest\npin: getrandom");
  const Result result = run();
  const auto count = [&](int i) {
    return parse_number(result.at(fmt::format("/measurements/{}/metrics/instructions", i)))
        .value_or(0);
  };
  EXPECT_THAT(count(0), AllOf(testing::Gt(100), testing::Lt(20'000))) << result;
  EXPECT_GT(count(1), 400'000);
  EXPECT_GT(count(2), 400'000);
}

TEST_F(GoogleTests, SkippedOnesAreReportedAndAloneNoPassAndOldLevelsPointToTotal) {
  write("prog.cpp", R"(#include <gtest/gtest.h>
#include <map>
template <class T> __attribute__((noinline)) int size_of(const T& t) { return t.size(); }
TEST(A, Runs) { std::map<std::string, std::vector<std::string>> m; EXPECT_EQ(size_of(m), 0); }
TEST(A, Skips) { GTEST_SKIP(); }
)");
  must("g++ -gdwarf-4 prog.cpp -o prog -lgtest_main -lgtest");
  suite("repeats: 1\ngolden_dir: golden", "cases: googletest\ngolden: shape");
  const Result both = run("--update --report junit=junit.xml");
  EXPECT_EQ(both.status, 0) << both;
  EXPECT_THAT(both.at("/notices"), AllOf(HasSubstr("skipped, and so not judged: A.Skips"),
                                         HasSubstr("`golden: total` gates its costs in a line")));
  EXPECT_THAT(read("junit.xml"), HasSubstr("A.Skips / baseline\">\n      <skipped/>"));
  EXPECT_THAT(list_folder(path("golden")), ElementsAre("prog+A.Runs.golden"));
  EXPECT_THAT(run("--measurement A.Skips").found("run", "message"),
              ElementsAre("All was skipped, so nothing was checked."));
  EXPECT_EQ(shell("samegrind hunt --measurement A.Skips").status, 1);
  must("strip prog");
  EXPECT_THAT(run("--measurement A.Runs").found("run", "message"),
              ElementsAre(HasSubstr("body was not seen to run")));
}

}  // namespace

}  // namespace samegrind
