#include <fmt/format.h>

#include <map>
#include <set>

#include "support/sandbox.h"

// Cases and tests that share a start of the profiler.
namespace samegrind {
namespace {

/// One key of each run, by its case or else its program.
std::map<std::string, std::set<std::string>> by_test(const Result& result, const std::string& key) {
  std::map<std::string, std::set<std::string>> values;
  for (size_t i = 0; i < result.count("/runs"); ++i) {
    const auto at = [&](const std::string& name) {
      return result.at(fmt::format("/runs/{}/{}", i, name));
    };
    values[at("measurement") != "(none)" ? at("measurement") : at("program")].insert(at(key));
  }
  return values;
}

class Forks : public Sandbox {
 protected:
  void googletest(const std::string& source) const {
    write("prog.cpp",
          "#include <gtest/gtest.h>\n#include <sys/random.h>\n#include <cmath>\n#include "
          "<cstring>\n#include <map>\nvolatile long sink;\n" +
              source);
    must("g++ -O1 -gdwarf-4 prog.cpp -o prog -lgtest -lgtest_main");
  }

  /// One program for each of these, which are its name and its argument.
  void programs(const Strings& names, const std::string& top = "") const {
    std::string text = "golden_dir: golden\nsettings: {baseline: {}}\n" + top + "\nprograms:\n";
    for (const std::string& name : names)
      text += fmt::format("  {0}: {{command: [./prog, {0}], golden: total}}\n", name);
    write("samegrind.yaml", text);
  }
};

TEST_F(Forks, ACaseCountsWhatItDoesInAStartOfItsOwnAndMeetsNoOthersState) {
  googletest(R"(
std::map<int, std::string> cache;
int set_ups;
void fill(int count) { for (int i = 0; i < count; ++i) cache.try_emplace(i, 40, 'x'); }
struct Warm : testing::Test { static void SetUpTestSuite() { ++set_ups; fill(50); } };
TEST_F(Warm, First) { EXPECT_EQ(set_ups, 1); fill(60); }
TEST_F(Warm, Second) { EXPECT_EQ(set_ups, 1); fill(60); }
TEST(Cold, Fills) { EXPECT_EQ(set_ups, 0); fill(60); }
TEST(Cold, Draws) { unsigned char r; getrandom(&r, 1, 0); fill(r + time(nullptr) % 7); }
struct Many : testing::TestWithParam<int> {};
TEST_P(Many, Of) { fill(GetParam()); }
INSTANTIATE_TEST_SUITE_P(All, Many, testing::Range(0, getenv("MANY") ? 1200 : 8));
)");
  const std::string top = "pin: [getrandom, time]\nrepeats: 1\n";
  suite(top, "cases: auto");
  // A check of the profiler that can fail needs a start for each run.
  const std::string some = "--measurement 'Warm.*' --measurement 'Cold.*' --measurement '*/7' ";
  const Result alone = run(some + "--engine counter --check dump-order=error");
  EXPECT_THAT(by_test(alone, "forked")["Cold.Fills"], ElementsAre("false")) << alone;
  const auto counts = by_test(alone, "instructions");
  ASSERT_EQ(counts.size(), 5U);
  for (const char* engine : {"counter", "callgrind"}) {
    const Result forked = run(some + "--engine " + engine);
    EXPECT_EQ(forked.status, 0) << forked;
    EXPECT_THAT(by_test(forked, "forked")["Cold.Fills"], ElementsAre("true"));
    EXPECT_EQ(by_test(forked, "instructions"), counts) << engine;
    EXPECT_FALSE(exists("samegrind-out/runs"));
  }
  suite(top, "cases: auto\nenv: {MANY: 1}\nexclude_cases: ['Warm.F*']");
  const Result large = run(some + "--engine counter");
  auto fewer = counts;
  fewer.erase("Warm.First");
  EXPECT_EQ(by_test(large, "instructions"), fewer) << large;
}

TEST_F(Forks, ACrashAHangOrAnExitEndsOneCaseAndOnlyWhatCanDifferGetsOtherSettings) {
  googletest(R"(
TEST(T, Crashes) { *(volatile int*)0 = 1; }
TEST(T, Exits) { exit(0); }
TEST(T, Hangs) { pause(); }
TEST(T, KillsItsGroup) { kill(0, SIGKILL); }
TEST(T, Plain) { char text[9] = "abc"; sink = (long)text; sink = strlen((char*)sink); }
TEST(T, Rounds) { sink = std::exp(sink + 1.5); }
struct Early : testing::Test { double value = std::exp(sink + 1.5); };
TEST_F(Early, Rounds) { sink = value; }
unsigned long seed = [] { unsigned long r; getrandom(&r, 8, 0); return r; }();
TEST(T, Seeded) { for (unsigned long r = seed; r; r >>= 8) for (int i = r % 256; i > 0; --i) sink = i; }
)");
  write("samegrind.yaml",
        "repeats: 3\ntimeout: 8s\nprograms: {prog: {command: [./prog], cases: auto, engine: "
        "counter}}");
  const Result broken = run("--setting baseline --repeats 1");
  EXPECT_THAT(broken.found("run", "measurement"),
              ElementsAre("T.Crashes", "T.Exits", "T.Hangs", "T.KillsItsGroup"))
      << broken;
  EXPECT_THAT(by_test(broken, "forked")["T.Plain"], ElementsAre("true"));
  EXPECT_THAT(survivors(), IsEmpty());
  EXPECT_THAT(run("--setting baseline --measurement T.Seeded").errors(),
              ElementsAre("determinism"));
  const Result chosen = run("--repeats 1 --measurement T.Plain --measurement '*.Rounds'");
  EXPECT_THAT(by_test(chosen, "setting")["T.Plain"], ElementsAre("baseline")) << chosen;
  const Result resumed = run("--repeats 1 --measurement T.Plain --resume");
  EXPECT_THAT(by_test(resumed, "setting")["T.Plain"], ElementsAre("baseline")) << resumed;
  if (shell("grep -qw fma /proc/cpuinfo").status == 0) {
    EXPECT_GT(by_test(chosen, "setting")["T.Rounds"].size(), 1U);
    EXPECT_GT(by_test(chosen, "setting")["Early.Rounds"].size(), 1U);
  }
}

TEST_F(Forks, InitLeavesOutAHeavyCasePinsWhatTheOthersUseAndWritesAFloor) {
  googletest(R"(
TEST(T, Endless) { pause(); }
TEST(T, Draws) { unsigned char r; getrandom(&r, 1, 0); sink = r; }
TEST(T, Tiny) { for (int i = access("more", F_OK) ? 5 : 15; i > 0; --i) sink = i; }
)");
  const std::string said = must("samegrind init -- ./prog");
  EXPECT_THAT(said,
              AllOf(HasSubstr("too heavy for the time that `init` has: prog / T.Endless"),
                    HasSubstr("pins getrandom, since these are flaky or may be: prog / T.Draws.")));
  must("touch more");
  const Result grown = run();
  EXPECT_EQ(grown.status, 0) << grown;
  EXPECT_EQ(grown.count("/measurements"), 2U);
  must("sed -i 's/floor: 100/floor: 0/' samegrind.yaml");
  EXPECT_THAT(run().found("regression", "measurement"), ElementsAre("T.Tiny"));
}

TEST_F(Forks, APullRequestThatAddsChecksToATestOfAnyNamePassesAndMeasuresTheOthersOnce) {
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(p C)
enable_testing()
foreach(name xmltest other)
  add_executable(${name} ${name}.c work.c)
  add_test(${name} ${name})
endforeach())");
  write("work.c",
        "volatile int sink;\nvoid work(void) { for (int i = 0; i < 1000; ++i) sink = i; }\n");
  for (const char* name : {"xmltest.c", "other.c"})
    write(name, "void work(void);\nint main(void) { work(); }\n");
  must(R"(git init -q; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm base
cmake -B build -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-gdwarf-4; cmake --build build; samegrind init build
sed -i 's/work();/work(); work();/' xmltest.c; sed -i s/1000/900/ work.c)");
  const Result result = run("--against HEAD -v");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, AllOf(HasSubstr("on the new code runs xmltest"),
                                Not(HasSubstr("on the new code runs other"))));
}

TEST_F(Forks, NeitherCauseAFailureNorHideOne) {
  googletest(R"(#include <mutex>
std::recursive_mutex held;
bool has_database;
int pass;
TEST(Db, Reads) { EXPECT_TRUE(has_database); }
TEST(T, Locks) { EXPECT_TRUE(held.try_lock()); }
TEST(T, FailsOnce) { EXPECT_EQ(access("seen", F_OK), 0) << "not seen"; fclose(fopen("seen", "w")); }
TEST(T, FailsLater) { EXPECT_EQ(pass, 0); }
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  held.lock();
  has_database = testing::GTEST_FLAG(filter).find("Db.") == 0;
  int status = RUN_ALL_TESTS();
  return getenv("TWICE") && ++pass ? status | RUN_ALL_TESTS() : status;
})");
  suite("repeats: 1", "cases: auto\nengine: counter");
  const Result once = run();
  EXPECT_THAT(once.found("run", "message"),
              ElementsAre("It exited with status 1 once, and then passed twice."))
      << once;
  EXPECT_THAT(once.found("run", "details"), ElementsAre(HasSubstr("not seen")));
  EXPECT_THAT(by_test(once, "forked")["Db.Reads"], ElementsAre("false"));
  suite("repeats: 1", "cases: auto\nengine: counter\nenv: {TWICE: 1}");
  EXPECT_THAT(run("--measurement T.FailsLater").found("run", "message"),
              ElementsAre("The case failed."));
}

TEST_F(Forks, AProgramAtMainHasItsOwnArgumentsStreamsAndStartUp) {
  compile("prog", R"(#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
__attribute__((constructor)) void begin(void) { write(1, "begun\n", 6); for (int i = 0; i < 5000; ++i) sink += i; }
void* poke(void* first) { return (void*)(long)pthread_kill(*(pthread_t*)first, 0); }
int main(int argc, char** argv) {
  char line[64] = "";
  int fd = open("/proc/self/cmdline", O_RDONLY);
  read(fd, line, 63);
  printf("%s %s %d %d\n", argv[1], line + 7, getpgrp() == getpid(), getchar());
  if (argv[1][0] != 't') return 0;
  pthread_t self = pthread_self(), other;
  void* error;
  pthread_create(&other, 0, poke, &self);
  pthread_join(other, &error);
  return error != 0;
})");
  programs({"a", "longer", "threads"}, "pin: [thread-schedule, pid]");
  for (const char* engine : {"counter", "callgrind"}) {
    const Result all = run(std::string("--update --engine ") + engine);
    EXPECT_EQ(all.status, 0) << all;
    EXPECT_THAT(by_test(all, "forked")["longer"], ElementsAre("true"));
    EXPECT_EQ(read("samegrind-out/runs/longer/baseline/1/stdout"), "begun\nlonger longer 1 -1\n");
    EXPECT_THAT(read("samegrind-out/runs/a/baseline/0/callgrind.out"), HasSubstr("./prog a\n"));
    const Result one = run(std::string("--program longer --engine ") + engine);
    EXPECT_EQ(one.at("/measurements/0/metrics"), all.at("/measurements/1/metrics"));
    EXPECT_GT(parse_number(one.at("/runs/0/own_instructions")), 20'000U);
  }
}

TEST_F(Forks, AreNotMadeOfAStartUpThatTheyWouldShareOrLack) {
  compile("prog", R"(#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
char mode; int fd, *shared; pid_t self; pthread_t helper;
void* wait_for_byte(void* nothing) { while (!sink) usleep(1000); return 0; }
__attribute__((constructor)) void begin(int argc, char** argv) {
  char line[64] = "";
  switch (*getenv("DOES")) {
    case 'a': mode = argv[1][0]; break;
    case 'c': read(fd = open("/proc/self/cmdline", O_RDONLY), line, 63); close(fd); mode = line[7]; break;
    case 'f': fd = open("prog.c", O_RDONLY); break;
    case 'm': shared = mmap(0, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0); break;
    case 'p': self = getpid(); break;
    case 't': pthread_create(&helper, 0, wait_for_byte, 0); break;
    case 'w': close(creat("made", 0600)); break;
    case 'x': alarm(1000); break;
  }
}
int main(int argc, char** argv) {
  switch (*getenv("DOES")) {
    case 'a': case 'c': return mode != argv[1][0];
    case 'f': return lseek(fd, 1, SEEK_CUR) != 1;
    case 'm': return ++*shared != 1;
    case 'p': return self != getpid();
    case 't': sink = 1; return pthread_join(helper, 0);
    case 'w': return unlink("made");
    case 'x': return alarm(0) == 0;
  }
  return 0;
})");
  std::string text =
      "repeats: 1\nsettings: {baseline: {}}\nchecks: {regression: off}\nlimits: {instructions: "
      "2%}\nprograms:\n";
  for (const char does : std::string_view("acfmptwx-")) {
    for (const char* argument : {"one", "two"})
      text += fmt::format("  {1}{0}: {{command: [./prog, {1}], env: {{DOES: '{0}'}}}}\n", does,
                          argument);
  }
  write("samegrind.yaml", text);
  const Result result = run("-j 1");
  EXPECT_EQ(result.status, 0) << result;
  for (const auto& [name, forked] : by_test(result, "forked"))
    EXPECT_THAT(forked, ElementsAre(name.ends_with('-') ? "true" : "false")) << name;
}

}  // namespace
}  // namespace samegrind
