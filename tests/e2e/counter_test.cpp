// The counter, with Callgrind as its oracle, and the choice between the two.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class Counter : public Sandbox {
 protected:
  void SetUp() override {
    if (!is_file(SAMEGRIND_BUILD_DIR "/libexec/samegrind/counter-amd64-linux"))
      GTEST_SKIP() << "the counter is only built for x86-64";
  }

  /// The totals of each measurement, after each engine has passed all checks of its own.
  void expect_equal_totals(const std::string& more = "") const {
    const Result oracle =
        run("--repeats 1 --engine callgrind --check profiler=off --update" + more);
    ASSERT_EQ(oracle.status, 0) << oracle;
    const Result counted = run("--repeats 1 --engine counter --strict" + more);
    EXPECT_EQ(counted.status, 0) << counted;
    EXPECT_EQ(oracle.at("/runs/0/engine") + " " + counted.at("/runs/0/engine"),
              "callgrind counter");
    ASSERT_EQ(counted.count("/measurements"), oracle.count("/measurements"));
    ASSERT_GT(counted.count("/measurements"), 0);
    for (size_t i = 0; i < oracle.count("/measurements"); ++i) {
      const std::string total = fmt::format("/measurements/{}/metrics/instructions", i);
      EXPECT_EQ(counted.at(total), oracle.at(total))
          << counted.at(fmt::format("/measurements/{}", i));
    }
  }
};

TEST_F(Counter, EachFunctionOfTheTestProgramsCostsAndCallsWhatItDoesUnderCallgrind) {
  std::string programs;
  for (const char* name : {"inline-crossfile", "inline-samefile", "strings"})
    programs += fmt::format("  {0}: {{command: {1}/programs/{0}, golden: cost}}\n", name,
                            SAMEGRIND_BUILD_DIR);
  write("samegrind.yaml", "settings: {baseline: {}}\ngolden_dir: golden\nprograms:\n" + programs);
  expect_equal_totals();
}

TEST_F(Counter, FollowsJumpsSignalsTailCallsRecursionAndLazyBinding) {
  compile("prog", R"(#include <setjmp.h>
#include <signal.h>
static jmp_buf back;
OUTLINE void spin(int n) { while (n--) sink += n; }
OUTLINE void leave(int depth) { if (depth == 0) longjmp(back, 1); leave(depth - 1); spin(1); }
OUTLINE int odd(int n);
OUTLINE int even(int n) { spin(2); return n == 0 || odd(n - 1); }
OUTLINE int odd(int n) { return n != 0 && even(n - 1); }
__asm__(".type tail,@function\ntail: inc %edi\njmp spin\n.size tail,.-tail");
void tail(int);
static void handle(int signal) { spin(signal); }
int main(void) {
  static char room[65536];
  sigaltstack(&(stack_t){room, 0, sizeof room}, 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, 0);
  for (volatile int i = 0; i < 3; ++i) {
    if (setjmp(back) == 0) leave(300);
    raise(SIGUSR1);
    tail(even(200));
  }
})");
  suite("golden_dir: golden", "golden: cost\nenv: {LD_BIND_NOW: ''}");
  expect_equal_totals();
}

TEST_F(Counter, ARegionEndsWhereAnExceptionLeavesIt) {
  write("prog.cpp", R"(#include <string>
volatile long sink;
__attribute__((noipa)) void fail(int depth) { std::string held(99, 'x'); if (depth == 0) throw depth; fail(depth - 1); }
int main() { for (int i = 0; i < 3; ++i) try { fail(4); } catch (int) { for (int k = 0; k < 999; ++k) sink = k; } })");
  must("g++ -O2 -gdwarf-4 prog.cpp -o prog");
  suite("golden_dir: golden", "region: [fail]");
  expect_equal_totals();
}

TEST_F(Counter, ALibraryThatTakesAnothersAddressAndGeneratedCodeAreCounted) {
  compile("a.so",
          "int data = 1; void first(void) { for (int i = 0; i < 100; ++i) sink += i; } void* entry "
          "= first;",
          "gcc -O1 -shared -fPIC");
  compile("b.so",
          "int data = 1; void other(void) { for (int i = 0; i < 900; ++i) sink += i; } void* entry "
          "= other;",
          "gcc -O1 -shared -fPIC");
  compile("prog", R"(#include <dlfcn.h>
#include <sys/mman.h>
OUTLINE void call(void (*function)(void)) { function(); }
int main(void) {
  for (int i = 0; i < 4; ++i) {
    void* library = dlopen(i % 2 ? "./a.so" : "./b.so", RTLD_NOW);
    call(*(void**)dlsym(library, "entry"));
    dlclose(library);
  }
  char* code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int length = 1; length < 9; ++length) {
    memset(code, 0x90, length);
    code[length] = 0xc3;
    call((void*)code);
  }
})");
  suite("golden_dir: golden", "golden: cost\nown: [a.so, b.so]");
  expect_equal_totals();
}

TEST_F(Counter, ThreadsChildrenExecAndClientRequestsCountAsUnderCallgrind) {
  compile("prog", R"(#include <sys/wait.h>
#include <valgrind/callgrind.h>
OUTLINE void* spin(void* n) { for (long i = 0; i < (long)n; ++i) sink += i; return 0; }
int main(int argc, char** argv) {
  pthread_t thread;
  pthread_create(&thread, 0, spin, (void*)300000);
  spin((void*)200000);
  pthread_join(thread, 0);
  if (argc == 1 && fork() == 0) spin((void*)70), execl("absent", "", NULL), execl("/bin/true", "", NULL);
  wait(0);
  if (argc == 1) return 0;
  CALLGRIND_ZERO_STATS; spin((void*)5); CALLGRIND_DUMP_STATS_AT("zeroed");
  CALLGRIND_TOGGLE_COLLECT; spin((void*)50); CALLGRIND_TOGGLE_COLLECT; CALLGRIND_DUMP_STATS_AT("toggled");
  CALLGRIND_STOP_INSTRUMENTATION; spin((void*)500); CALLGRIND_START_INSTRUMENTATION;
  spin((void*)7); CALLGRIND_DUMP_STATS_AT("stopped");
})");
  write("samegrind.yaml", R"(settings: {old: {cpu: x86-64}}
golden_dir: golden
pin: [thread-schedule]
programs:
  whole: {command: ./prog, golden: total}
  dumps: {command: ./prog dumps, golden: total})");
  expect_equal_totals();
}

TEST_F(Counter, ARegionHasItsCoroutineWhereverThatStackLiesAndAThreadOnlyItsOwnCalls) {
  compile("prog", R"(#include <ucontext.h>
static char memory[3][1 << 17] __attribute__((aligned(4096)));
static ucontext_t caller, coroutine;
static void spin(void) { for (int i = 0; i < 100000; ++i) sink += i; }
OUTLINE void* region(void* stack) {
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){stack, 0, sizeof *memory};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, spin, 0);
  swapcontext(&caller, &coroutine);
  return 0;
}
int main(void) {
  for (int i = 0; i < 3; i += 2) {
    pthread_attr_t own; pthread_t thread;
    pthread_attr_init(&own);
    pthread_attr_setstack(&own, memory[1], sizeof *memory);
    pthread_create(&thread, &own, region, memory[i]);
    pthread_join(thread, 0);
  }
})");
  suite("repeats: 1\nlimits: {instructions: {max: 9999999}}", "region: [region]");
  EXPECT_NEAR(std::stod(run().at("/measurements/0/metrics/instructions")), 1.2e6, 2e3);
  suite("repeats: 1\nlimits: {instructions: {max: 9999999}}");
  must(
      "samegrind run; samegrind normalize --merge-parts "
      "samegrind-out/runs/prog/baseline/0/callgrind.out >merged");
  EXPECT_THAT(must("callgrind_annotate --inclusive=yes --auto=no merged | grep -E "
                   "':(start_thread|clone3?) '"),
              Not(testing::ContainsRegex("[1-9][0-9][0-9][.][0-9]*%")));
}

TEST_F(Counter, RealProgramsCountAsUnderCallgrind) {
  write("samegrind.yaml", R"(settings: {baseline: {}}
golden_dir: golden
pin: all
programs:
  gzip: {command: gzip -c /bin/true, golden: total}
  perl: {command: [perl, -e, '$h{$_} = eval { die } for 1..300'], golden: total}
  sqlite: {command: [sqlite3, ':memory:', 'select 6 * 7'], golden: total})");
  expect_equal_totals();
}

TEST_F(Counter, ItsProfileIsTheSameWhereverItsHeapAndTheProgramLie) {
  compile(
      "prog",
      "OUTLINE void b(void) { sink++; }\nOUTLINE void a(void) { b(); }\nint main(void) { a(); }");
  suite("engine: counter\nrepeats: 4");
  EXPECT_EQ(run("--strict").status, 0);
  EXPECT_EQ(must("grep -v ^pid: samegrind-out/runs/prog/baseline/0/callgrind.out"),
            must("grep -v ^pid: samegrind-out/runs/prog/baseline/3/callgrind.out"));
  EXPECT_THAT(
      must("callgrind_annotate --inclusive=yes samegrind-out/runs/prog/baseline/0/callgrind.out "
           "--threshold=100 --auto=no | grep -E 'prog.c:[ab] '"),
      testing::MatchesRegex(" *6 .*prog.c:a .*\n *4 .*prog.c:b .*\n"));
}

TEST_F(Counter, AutoTakesItForTotalsAndCallgrindWhereThatIsTheSubject) {
  compile("prog", "int main(void) { return 0; }");
  const auto engine_with = [&](const std::string& keys, const std::string& options = "") {
    suite("repeats: 1\n" + keys);
    return run(options).at("/runs/0/engine");
  };
  const std::string gated = "limits: {instructions: {max: 999999}}\n";
  EXPECT_EQ(engine_with(gated), "counter");
  EXPECT_EQ(engine_with("limits: {system-calls: {max: 99}}"), "counter");
  EXPECT_EQ(engine_with(""), "callgrind");
  EXPECT_EQ(engine_with(gated + "engine: callgrind"), "callgrind");
  EXPECT_EQ(engine_with(gated, "--strict"), "callgrind");
  EXPECT_EQ(engine_with(gated, "--check contiguity=warn"), "callgrind");
  EXPECT_EQ(engine_with(gated + "profiler: {args: [--dump-line=no]}"), "callgrind");
  EXPECT_EQ(engine_with("limits: {branch-misses: {max: 99999}}"), "callgrind");
  EXPECT_THAT(run("--engine fast").err, HasSubstr("--engine"));
}

TEST_F(Counter, CallgrindDoesTheWorkWhereItIsMissingOrDoesNotFit) {
  compile("prog", "int main(void) { return 0; }");
  suite("repeats: 1\nengine: counter");
  write("newer",
        "#!/bin/sh\n[ \"$*\" = '--tool=callgrind --version' ] && echo valgrind-9.0 && exit\nexec "
        "valgrind \"$@\"\n");
  must("chmod +x newer");
  const Result unfit = run("--valgrind ./newer");
  EXPECT_EQ(unfit.at("/runs/0/engine"), "callgrind");
  EXPECT_THAT(unfit.out,
              HasSubstr("Callgrind did the work, since the counter was built for valgrind-3"));
  install(path("usr"));
  EXPECT_EQ(shell("usr/bin/samegrind run --format json").at("/runs/0/engine"), "counter");
  must("rm usr/libexec/samegrind/counter-amd64-linux");
  EXPECT_THAT(must("usr/bin/samegrind doctor"), HasSubstr("counter-amd64-linux is missing"));
}

/// Changes to one program, under the default limits.
class EstimatedTime : public Counter {
 protected:
  Result after_edit(const std::string& source, const std::string& edit,
                    const std::string& keys = "") const {
    compile("prog", source);
    suite("repeats: 1\nbuild: gcc -g -O1 -pthread -include prelude.h prog.c -o prog", keys);
    write(".gitignore", "/prog\n/samegrind-out\n/out.bin\n");
    must(
        "rm prog; git init -q; git add -A; git -c user.name=test -c "
        "user.email=test@example.invalid commit -qm base");
    must(fmt::format("sed -i '{}' prog.c", edit));
    return run("--against HEAD");
  }
  static void expect_failure(const Result& result, const std::string& line,
                             const std::string& part) {
    EXPECT_THAT(result.found("regression", "metric"), ElementsAre("estimated-time")) << result;
    EXPECT_THAT(result.found("regression", "line"), ElementsAre(line));
    const std::string time = "/findings/0/growth/time/";
    const auto growth = [&](const std::string& of) {
      return std::stoll(result.at(of + "/after")) - std::stoll(result.at(of + "/before"));
    };
    EXPECT_GT(growth(time + part) * 10, growth("/findings/0/growth") * 9);
  }
};

constexpr const char* saver = R"(#include <fcntl.h>
int main(void) {
  int file = open("out.bin", O_WRONLY | O_CREAT, 0600);
  for (int i = 0; i < 40; ++i) {
    for (int k = 0; k < 5000; ++k) sink += k;
    write(file, "x", 1); //SYNC
  }
  usleep(100);
})";

TEST_F(EstimatedTime, NewFsyncsFailAtTheirLine) {
  expect_failure(after_edit(saver, "s|//SYNC|fsync(file);|"), "6", "system_calls");
}

TEST_F(EstimatedTime, ALongerSleepFailsAtItsLineByJustItsLength) {
  const Result result = after_edit(saver, "s/usleep(100)/usleep(900)/");
  expect_failure(result, "8", "sleeps");
  EXPECT_EQ(result.at("/findings/0/growth/time/sleeps/after"), "900000");
}

TEST_F(EstimatedTime, AWaitForADeadlineCountsAsLongAsItLasts) {
  const Result result = after_edit(R"(#include <semaphore.h>
int main(void) {
  sem_t never; sem_init(&never, 0, 0);
  struct timespec until; clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += 1;
  sem_timedwait(&never, &until);
})",
                                   "s/+= 1/+= 2/");
  expect_failure(result, "6", "sleeps");
  EXPECT_NEAR(std::stod(result.at("/findings/0/growth/time/sleeps/after")), 2e9, 1e4);
}

TEST_F(EstimatedTime, SleepsThatOverlapCountOnceAndOneBesideALittleWorkCountsInFull) {
  const Result more_threads = after_edit(R"(void* nap(void* none) { usleep(100000); return none; }
int main(void) {
  enum { count = 4 };
  pthread_t threads[count];
  for (int i = 0; i < count; ++i) pthread_create(threads + i, 0, nap, 0);
  for (int i = 0; i < 3000000; ++i) sink += i;
  for (int i = 0; i < count; ++i) pthread_join(threads[i], 0);
})",
                                         "s/count = 4/count = 6/; s/3000000/1000000/");
  EXPECT_EQ(more_threads.status, 0) << more_threads;
  EXPECT_NEAR(std::stod(more_threads.at("/measurements/0/metrics/estimated-time")), 1e8, 2e6);
  EXPECT_NEAR(std::stod(more_threads.at("/measurements/0/baseline/estimated-time")), 1e8, 2e6);
}

TEST_F(EstimatedTime, TimersAndSynchronousWritesHaveTheirPrices) {
  compile("prog", R"(#include <fcntl.h>
#include <sys/timerfd.h>
int main(void) {
  long ticks;
  int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 5000000}, 0);
  read(timer, &ticks, 8);
  write(open("out.bin", O_WRONLY | O_CREAT | O_SYNC, 0600), "x", 1);
})");
  suite("limits: {estimated-time: {max: 1}}");
  EXPECT_NEAR(std::stod(run().at("/measurements/0/metrics/estimated-time")), 5.5e6, 5e4);
}

TEST_F(EstimatedTime, AConstantThatMovesToTheEndOfAPagePassesAndALongerOneFails) {
  const std::string source = R"(#define TEXT "a text"
static const struct { _Alignas(4096) char before[64]; char text[400]; } constant = {"", TEXT};
int main(void) {
  const char* volatile text = constant.text;
  const char* volatile same = constant.text;
  for (int i = 0; i < 2000; ++i) sink += strcmp(text, same);
})";
  const Result moved = after_edit(source, "s/before.64./before[4090]/");
  EXPECT_EQ(moved.status, 0) << moved;
  EXPECT_THAT(moved.at("/notices"), HasSubstr("only data that has moved"));
  must("sed -i 's/a text/" + std::string(300, 'x') + "/' prog.c");
  EXPECT_THAT(run("--against HEAD").found("regression", "line"), ElementsAre("6"));
}

TEST_F(EstimatedTime, MoreWorkOfTheAllocatorIsNoMovedData) {
  const Result result = after_edit(R"(int main(void) {
  for (int i = 0; i < 200; ++i) {
    for (int k = 0; k < 20000; ++k) sink += k;
    char* volatile block = calloc(1, 400); free(block);
  }
})",
                                   "s/400/40000/");
  EXPECT_THAT(result.found("regression", "line"), ElementsAre("4")) << result;
}

TEST_F(EstimatedTime, AWalkDownTheColumnsFailsAtItsLine) {
  expect_failure(after_edit(R"(int grid[1024][1024];
int main(void) {
  for (int i = 0; i < 1024; ++i)
    for (int k = 0; k < 1024; ++k)
      sink += ((volatile int(*)[1024])grid)[i][k];
})",
                            "s/.i..k./[k][i]/"),
                 "5", "cache_misses");
}

TEST_F(EstimatedTime, MoreInstructionsAreOneFindingAndAWiderLimitOnThemHolds) {
  const std::string source =
      "OUTLINE void work(void) { for (int i = 0; i < 90000; ++i) sink += i; }\nint main(void) { "
      "work(); }";
  EXPECT_THAT(after_edit(source, "s/90000/120000/", "region: [work]").found("regression", "metric"),
              ElementsAre("instructions"));
  must("echo '    measurements: {work: {limits: {instructions: 50%}}}' >>samegrind.yaml");
  EXPECT_EQ(run("--against HEAD").status, 0);
}

TEST_F(EstimatedTime, ARepeatedCopyCostsLessThanItsInstructions) {
  compile("prog", R"(char from[1 << 16], to[1 << 16];
OUTLINE void copy(void) { char *a = from, *b = to; long n = sizeof to; __asm__ volatile("rep movsb" : "+S"(a), "+D"(b), "+c"(n) :: "memory"); }
int main(void) { memset(from, 1, sizeof from); memset(to, 1, sizeof to); copy(); })");
  suite("limits: {estimated-time: {max: 2000}, instructions: {max: 66000}}", "region: [copy]");
  const Result result = run();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_GT(std::stoi(result.at("/measurements/0/metrics/instructions")), 65536);
}

TEST_F(EstimatedTime, ABaselineWithoutItFailsOnlyThoseWhoAskForIt) {
  compile("prog", "int main(void) { return 0; }");
  suite("repeats: 1\ngolden_dir: golden\nlimits: {instructions: 2%}", "golden: total");
  must("samegrind run --update");
  suite("repeats: 1\ngolden_dir: golden", "golden: total");
  EXPECT_THAT(run().found("regression", "message"), IsEmpty());
  suite("repeats: 1\ngolden_dir: golden\nlimits: {estimated-time: 10%}", "golden: total");
  EXPECT_THAT(run().found("regression", "message"),
              ElementsAre(HasSubstr("no count of estimated-time")));
  must("samegrind run --update");
  const Result other = run("--engine callgrind");
  EXPECT_EQ(other.status, 0) << other;
  EXPECT_THAT(other.out, HasSubstr("estimated-time was not compared"));
}

TEST_F(EstimatedTime, StringsThatMoveToThePagesEndPassButMoreOfThemFail) {
  const Result moved = after_edit(
      R"(OUTLINE void find(char** words, char* key) { for (int i = 0; i < 16; ++i) sink += !strcmp(words[i], key); }
int main(void) {
  sink = (long)malloc(1200);
  char* words[17];
  for (int i = 0; i < 17; ++i) words[i] = malloc(900 - 880), strcpy(words[i], "keyword");
  for (int round = 0; round < 1000; ++round) find(words, words[16]);
})",
      "s/1200/2880/");
  EXPECT_EQ(moved.status, 0) << moved;
  EXPECT_THAT(moved.out, HasSubstr("only data that has moved"));
  must(
      R"(git checkout -q prog.c; sed -i 's/900 - 880/900/; s/strcpy(words.i., "keyword")/memset(words[i], 7, 899)/' prog.c)");
  EXPECT_THAT(run("--against HEAD").found("regression", "metric"),
              testing::Contains("instructions"));
}

TEST_F(EstimatedTime, ABlockThatCanNoLongerGrowInPlacePasses) {
  const Result moved =
      after_edit(R"(OUTLINE char* grow(char* block) { return realloc(block, 100064); }
int main(void) {
  char* block = memset(malloc(100000), 1, 100000);
  //NOTE
  sink = grow(block)[5];
})",
                 "s|//NOTE|sink = (long)malloc(16);|", "region: [grow]");
  EXPECT_EQ(moved.status, 0) << moved;
  EXPECT_THAT(moved.out, HasSubstr("only data that has moved"));
}

TEST_F(EstimatedTime, CallgrindSeesSystemCallsAndSaysWhatItLacks) {
  const Result result = after_edit(
      saver, "s|//SYNC|for (int n = 0; n < 9; ++n) write(file, \"\", 1);|", "engine: callgrind");
  expect_failure(result, "6", "system_calls");
  EXPECT_THAT(result.out, HasSubstr("on Callgrind, estimated-time lacks sleeps"));
}

}  // namespace
}  // namespace samegrind
