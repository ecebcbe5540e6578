// Work is counted once, wherever it is done, and the same on every machine.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

using testing::Ge;
using testing::Lt;

class CountingOnce : public Sandbox {
 protected:
  /// Each program has its name as its first argument, and then these keys.
  void programs(const std::string& top, const std::map<std::string, std::string>& keys) const {
    std::string text =
        "repeats: 1\nsettings: {baseline: {}}\nchecks: {profiler: off}\n" + top + "\nprograms:\n";
    for (const auto& [name, more] : keys)
      text += fmt::format("  {0}: {{command: [./prog, {0}], {1}}}\n", name, more);
    write("samegrind.yaml", text);
  }

  /// Of the last run.
  [[nodiscard]] int64_t count(const std::string& program,
                              const std::string& metric = "instructions") const {
    return std::stoll(must(fmt::format(
        R"(jq '.measurements[] | select(.program == "{}") | .metrics["{}"]' samegrind-out/report.json)",
        program, metric)));
  }

  /// It works for a million instructions, and then starts a child that does next to nothing.
  void compile_parent(const std::string& flags = "") const {
    compile("prog", R"c(#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#define IS(name) !strcmp(argv[1], name)
pid_t _Fork(void);
int clone(int (*)(void*), void*, int, void*, ...);
static void* work(void* unused) { for (int i = 0; i < 200000; ++i) sink = i * sink; return unused; }
static int nothing(void* unused) { return 0; }
int main(int argc, char** argv) {
  static char stack[65536]; pid_t child = 1; pthread_t thread;
  if (IS("thread")) { pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); } else work(0);
  if (IS("fork") || IS("thread")) child = fork();
  if (IS("vfork")) child = vfork();
  if (IS("_Fork")) child = _Fork();
  if (IS("raw")) child = syscall(SYS_fork);
  if (IS("clone")) clone(nothing, stack + sizeof stack, SIGCHLD, 0);
  if (IS("spawn")) posix_spawn(&child, "/nonexistent/helper", 0, 0, argv, 0);
  if (IS("busy") && !(child = fork())) work(0);
  if (IS("child-exec") && !(child = fork())) work(0);
  if (IS("exec") || (IS("child-exec") && !child)) execl(argv[0], argv[0], "alone", (char*)0);
  if (!child) _exit(0);
  wait(0);
})c",
            "gcc -O1 -pthread " + flags);
  }
};

TEST_F(CountingOnce, EveryKindOfChildAndAllWorkBeforeExecCountOnce) {
  const std::map<std::string, int> works = {
      {"fork", 1},  {"vfork", 1},  {"_Fork", 1}, {"raw", 1},  {"clone", 1},
      {"spawn", 1}, {"thread", 1}, {"busy", 2},  {"exec", 2}, {"child-exec", 3}};
  std::map<std::string, std::string> keys = {{"alone", ""}};
  for (const auto& [name, times] : works) keys[name] = "";
  compile_parent();
  programs("", keys);
  ASSERT_EQ(run().status, 0);
  const int64_t work = count("alone");
  for (const auto& [name, times] : works)
    EXPECT_THAT(count(name) - times * work, AllOf(Ge(-5000), Lt(20000))) << name;

  const int64_t without_limits = count("fork");
  programs("limits: {instructions: {max: 9000000}}", {{"fork", ""}});
  ASSERT_EQ(run().status, 0);
  EXPECT_EQ(count("fork"), without_limits);

  compile_parent("-static");
  programs("", {{"alone", ""}, {"fork", ""}});
  ASSERT_EQ(run().status, 0);
  EXPECT_LT(count("fork") - count("alone"), 20000);
}

TEST_F(CountingOnce, WithoutTheTracerAForkCountsOnceAndUnderCallgrindAnotherChildIsAnError) {
  compile_parent();
  must("gcc '" SAMEGRIND_SOURCE_DIR "/tests/support/without_tracing.c' -o without_tracing");
  programs("limits: {instructions: {max: 9000000}}",
           {{"alone", ""}, {"thread", ""}, {"vfork", ""}});
  EXPECT_EQ(shell("./without_tracing samegrind run").status, 0);
  EXPECT_LT(count("vfork") - count("alone"), 20000);
  const Result result = shell("./without_tracing samegrind run --format json --engine callgrind");
  EXPECT_THAT(result.found("regression", "program"), ElementsAre("vfork")) << result;
  EXPECT_THAT(result.errors(), ElementsAre("regression"));
  EXPECT_LT(count("thread") - count("alone"), 20000);
}

TEST_F(CountingOnce, ADumpOrARegionHoldsOnlyWhatHappenedInsideIt) {
  compile("prog", R"c(#include <valgrind/callgrind.h>
char* volatile text = "abc";
OUTLINE void step(void) { sink += strlen(text); getppid(); }
OUTLINE void inside(void) { step(); ++sink; }
int main(int argc, char** argv) {
  for (int i = argv[1][1] == 'c' ? 1 : 3000; i > 0; --i) step();
  if (argv[1][0] == 'd') { CALLGRIND_ZERO_STATS; }
  inside();
  if (argv[1][0] == 'd') { CALLGRIND_DUMP_STATS_AT("inside"); }
  for (int i = argv[1][1] == 'c' ? 1 : 3000; i > 0; --i) step();
})c");
  // A dump or a region, after a cold start or a warm-up.
  programs("limits: {system-calls: {max: 1}, Dr: {max: 99}}",
           {{"dc", ""}, {"dw", ""}, {"rc", "region: inside"}, {"rw", "region: inside"}});
  const Result result = run();
  EXPECT_EQ(result.status, 0) << result;
  for (const char* metric : {"instructions", "system-calls", "Dr"}) {
    EXPECT_EQ(count("dw", metric), count("dc", metric)) << metric;
    EXPECT_EQ(count("rw", metric), count("rc", metric)) << metric;
  }
  EXPECT_EQ(count("rw", "system-calls"), 1);
}

TEST_F(CountingOnce, ARegionHasTheChildrenThatItForksButNotTheProgramsThatTheyStart) {
  compile("prog", R"c(#include <sys/wait.h>
OUTLINE void work(void) { for (int i = 0; i < 100000; ++i) sink += i; }
OUTLINE void region(char* self) { if (!fork()) { work(); execl(self, self, (char*)0); } wait(0); }
int main(int argc, char** argv) { work(); if (argc > 1) region(argv[0]); })c");
  programs("", {{"p", "region: region"}});
  ASSERT_EQ(run().status, 0);
  EXPECT_THAT(count("p"), AllOf(Ge(500000), Lt(700000)));
}

TEST_F(CountingOnce, APoolHasTheSameSizeOnEveryMachine) {
  compile("prog", R"c(int main(void) {
#pragma omp parallel
  for (volatile int i = 0; i < 1000000; ++i) {}
})c",
          "gcc -O1 -fopenmp");
  programs("golden_dir: golden", {{"pool", "golden: total"}});
  // On one processor it starts no thread at all.
  must(
      "taskset -c $(sed -n 's/^Cpus_allowed_list:\\s*\\([0-9]*\\).*/\\1/p' /proc/self/status) "
      "samegrind run --update");
  const int64_t on_one = count("pool");
  const Result result = run();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.at("/measurements/0/pinned"), "true");
  EXPECT_EQ(count("pool"), on_one);
  EXPECT_GT(on_one, 7000000) << "two workers, of four million each";
}

TEST_F(CountingOnce, WorkThatFollowsTheClockOrChanceIsPinnedEvenIfTheRepeatsAgree) {
  compile("prog", R"c(#include <sys/random.h>
#define IS(name) !strcmp(argv[1], name)
int main(int argc, char** argv) {
  char byte;
  if (IS("clock") || IS("exec")) sink = clock();
  if (IS("random")) sink = getrandom(&byte, 1, 0);
  if (IS("device")) fopen("/dev/urandom", "r");
  if (IS("pid")) sink = getpid();
  if (IS("exec")) execl("/bin/true", "true", NULL);
  sink = (long)malloc(9);
})c");
  programs(
      "", {{"clock", ""}, {"device", ""}, {"exec", ""}, {"none", ""}, {"pid", ""}, {"random", ""}});
  EXPECT_EQ(
      must("samegrind run --format json | jq -r '.measurements[] | select(.pinned) | .program'"),
      "clock\ndevice\nexec\npid\nrandom\n");
}

TEST_F(CountingOnce, ReadingThePinnedClockOftenDoesNotMakeADeadlinePass) {
  compile("prog", R"(int main(void) {
  struct timespec first, last;
  clock_gettime(CLOCK_MONOTONIC, &first);
  for (int i = 0; i < 2000; ++i) clock_gettime(CLOCK_MONOTONIC, &last);
  if (last.tv_sec > first.tv_sec) for (int i = 0; i < 999999; ++i) sink++;
})");
  programs("", {{"p", ""}});
  must("samegrind run");
  EXPECT_THAT(count("p"), Lt(1000000));
}

TEST_F(CountingOnce, TheChildrenThatANamedDumpStartsAreJudged) {
  compile("prog", R"(#include <sys/wait.h>
#include <valgrind/callgrind.h>
int main(void) {
  CALLGRIND_ZERO_STATS;
  if (!fork()) { for (int i = 0; i < 200000; ++i) sink = i * sink; _exit(0); }
  wait(0);
  CALLGRIND_DUMP_STATS_AT("job");
})");
  programs("", {{"p", ""}});
  const Result result = run();
  EXPECT_EQ(result.at("/measurements/1/name"), "(child processes)") << result;
  EXPECT_THAT(std::stoll(result.at("/measurements/1/metrics/instructions")), Ge(1000000));
}

TEST_F(CountingOnce, ARustTestGetsNoBlockOfTheHeapThatItsHarnessIsUsing) {
  write("prog.rs", R"(extern "C" { fn malloc(size: usize) -> *const usize; }
#[test] fn own_heap() {
  // glibc marks the blocks of a thread's own heap with this bit.
  for size in (8..1024).step_by(2) { unsafe { assert!(*malloc(size).offset(-1) & 4 != 0); } }
}
#[test] #[should_panic] fn panics() { panic!(); }
)");
  must("rustc --test -g prog.rs");
  write("samegrind.yaml",
        "repeats: 1\nsettings: {baseline: {}}\nprograms: {p: {command: ./prog, cases: libtest}}");
  const Result result = run("--check profiler=off");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.count("/measurements"), 2);
}

TEST_F(CountingOnce, InGoTheBlameGoesByAddressesAndARegionIsRefused) {
  const std::string source = R"(package main
var sink int
//go:noinline
func deep(n int) int { var pad [64]int; pad[n%64] = n; if n == 0 { return 0 }; return deep(n-1) + pad[3] }
//go:noinline
func sum() { sink = deep(200)
  for i := 0; i < 100000; i++ { sink += i }
}
func main() { done := make(chan bool); go func() { sum(); done <- true }(); <-done }
)";
  const auto build = [&](const std::string& text) {
    write("prog.go", text);
    must("GOCACHE=$PWD/../go-cache go build -o prog prog.go");
  };
  build(source);
  programs("", {{"whole", ""}});
  must("samegrind run --out before");
  build(replace_all(source, "100000", "300000"));
  programs("", {{"whole", ""}, {"part", "region: main.sum"}});
  const Result result = run("--baseline before");
  EXPECT_THAT(result.found("run", "message"), ElementsAre(HasSubstr("cannot be measured in a Go")));
  EXPECT_THAT(result.found("regression", "function"), ElementsAre("main.sum")) << result;
  EXPECT_THAT(result.found("regression", "line"), ElementsAre("7"));
}

}  // namespace
}  // namespace samegrind
