// `determinism`, with and without threads.
#include "support/sandbox.h"

namespace samegrind {
namespace {

using Determinism = Sandbox;

constexpr const char* flaky_loop =
    R"(OUTLINE void pay(void) { for (int i = 0; i < 100; ++i) sink++; }
INLINE void repeat(long n) {
  while (n-- > 0) pay();
}
OUTLINE void decide(void) { repeat(ROUNDS); }
int main(void) { decide(); })";

/// The thread makes CALLS calls and then spins SPINS times.
constexpr const char* threaded = R"(OUTLINE void step(void) { sink++; }
OUTLINE void* work(void* unused) {
  for (long n = CALLS; n > 0; --n) step();
  for (long n = SPINS; n > 0; --n) sink++;
  return 0;
}
int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0); })";

TEST_F(Determinism, NamesTheFunctionAndLineWhereThePathChanges) {
  suite();
  compile("prog", flaky_loop, "gcc -O1 -DROUNDS=2");
  EXPECT_THAT(run().errors(), IsEmpty());
  compile("prog", flaky_loop, "gcc -O1 '-DROUNDS=run_number()'");
  const Result result = run("-j 1");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors(), ElementsAre("determinism")) << result;
  EXPECT_THAT(result.found("determinism", "function"), ElementsAre("decide"));
  EXPECT_THAT(result.found("determinism", "file"), ElementsAre("prog.c"));
  EXPECT_THAT(result.found("determinism", "line"), ElementsAre("3"));
  EXPECT_THAT(result.found("determinism", "details"),
              ElementsAre(AllOf(HasSubstr("prog.c:3 in inlined repeat"),
                                HasSubstr("called 1 -> 2 times"))));
  EXPECT_EQ(shell(result.found("determinism", "reproduce").at(0)).status, 1);
}

TEST_F(Determinism, LinesComeFromDwarfWhenTheProfileHasNone) {
  suite("profiler: {args: [--dump-line=no, --compress-strings=no]}");
  compile("prog", flaky_loop, "clang -O1 '-DROUNDS=run_number()'");
  EXPECT_THAT(run().found("determinism", "line"), ElementsAre("3"));
}

TEST_F(Determinism, ADifferenceInsideALibraryCounts) {
  suite();
  compile("prog", "char a[99999];\nint main(void) { memset(a, 1, run_number() * 1000); }");
  const Result result = run();
  EXPECT_THAT(result.found("determinism", "details"), ElementsAre(HasSubstr("(libc.so.6)")));
  EXPECT_THAT(result.found("determinism", "function"), ElementsAre("main"));
  EXPECT_THAT(result.found("determinism", "line"), ElementsAre("2"));
}

TEST_F(Determinism, RunDiffAndHuntNameTheSameOriginUnderRecursion) {
  suite("checks: {profiler: off}");
  compile("prog", R"(OUTLINE void work(void) { for (int i = 0; i < 200; i++) sink++; }
OUTLINE void descend(long depth) { work(); if (depth > 0) descend(depth - 1); sink++; }
int main(int argc, char** argv) { descend(argc > 1 ? sysconf(_SC_NPROCESSORS_ONLN) % 50 : run_number()); })");
  EXPECT_THAT(run().found("determinism", "function"), ElementsAre("descend"));
  EXPECT_EQ(shell("samegrind diff --format json samegrind-out/runs/prog/baseline/?/callgrind.out")
                .at("/origin"),
            "descend");
  EXPECT_EQ(
      shell("samegrind hunt --format json --vary cpu-count=1 -- ./prog x").at("/causes/0/function"),
      "descend");
}

TEST_F(Determinism, PrintedOutputCountsUnlessExempt) {
  compile(
      "prog",
      R"(int main(void) { char text[] = "same\nrun 0\n"; text[9] += run_number(); return write(2, text, 11) < 0; })");
  suite();
  const Result result = run("-j 1");
  EXPECT_THAT(result.found("determinism", "message"),
              ElementsAre("Repeats print different standard error."));
  EXPECT_THAT(result.found("determinism", "details"),
              ElementsAre(HasSubstr(R"("line 2:","- run 1","+ run 2")")));
  for (const auto& [value, status] : {std::pair("false", 0), {"stdout", 0}, {"stderr", 1}}) {
    suite("", std::string("compare_output: ") + value);
    EXPECT_EQ(run().status, status) << value;
  }
}

TEST_F(Determinism, OptionsThatChangeTheFormatRaiseNoAlarm) {
  compile("prog", flaky_loop, "gcc -O1 -DROUNDS=2");
  for (const std::string args :
       {"--collect-systime=nsec --collect-jumps=yes --cache-sim=yes", "--mangle-names=no",
        "--separate-callers=2 --compress-mangled=yes", "--dump-before=decide --combine-dumps=no",
        "--dump-before=decide --dump-instr=no"}) {
    suite("golden_dir: g", "profiler_args: " + args);
    const Result result = run("--update");
    EXPECT_THAT(result.errors(), IsEmpty()) << args << result;
    EXPECT_THAT(read("g/prog.golden"),
                HasSubstr("function: decide\n  blocks: 1\n  calls: pay x 2\n  inlines: repeat"))
        << args;
  }
}

TEST_F(Determinism, WithThreadsCallsWarnUnlessTheSuiteMakesThemBinding) {
  compile("prog", threaded, "gcc -O1 '-DCALLS=run_number()' -DSPINS=1");
  suite();
  const Result result = run();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.found("determinism", "level"), ElementsAre("warning"));
  EXPECT_THAT(result.found("determinism", "function"), ElementsAre("work"));
  suite("", "threads: calls");
  EXPECT_THAT(run().errors(), ElementsAre("determinism"));
}

TEST_F(Determinism, WithThreadsCostsCountOnlyOnRequest) {
  compile("prog", threaded, "gcc -O1 -DCALLS=1 '-DSPINS=run_number()'");
  suite("", "threads: calls");
  EXPECT_THAT(run().found("determinism", "level"), IsEmpty());
  suite("", "threads: cost");
  EXPECT_THAT(run().errors(), ElementsAre("determinism"));
  compile("prog", threaded, "gcc -O1 -DCALLS=1 -DSPINS=1");
  EXPECT_THAT(run().errors(), IsEmpty());
}

TEST_F(Determinism, ThreadsAreSeenInAStrippedStaticBinary) {
  compile("prog", threaded, "gcc -O1 -static -s -DCALLS=1 '-DSPINS=run_number()'");
  suite();
  const Result result = run();
  EXPECT_EQ(result.at("/runs/0/threaded"), "true");
  EXPECT_THAT(result.errors(), IsEmpty());
}

TEST_F(Determinism, WithThreadsCountsStayOutOfTheGoldenFileUnlessBinding) {
  compile("prog", threaded, "gcc -O1 -DCALLS=3 -DSPINS=1");
  suite("golden_dir: g", "golden: cost");
  must("samegrind run --update");
  EXPECT_THAT(read("g/prog.golden"), HasSubstr("function: work\n  blocks: 1\n  calls: step\n"));
  suite("golden_dir: g", "golden: cost\nthreads: calls");
  EXPECT_THAT(run().errors(), ElementsAre("golden"));
  must("samegrind run --update");
  EXPECT_THAT(read("g/prog.golden"), HasSubstr("function: work\n  blocks: 1\n  calls: step x 3\n"));
}

}  // namespace
}  // namespace samegrind
