// What once passed without being judged.
#include <fmt/format.h>

#include <csignal>

#include "support/sandbox.h"

namespace samegrind {
namespace {

using Dialects = Sandbox;

TEST_F(Dialects, KernelIdsInThreadLinesAreNoThreads) {
  const auto build = [&](int rounds) {
    compile("prog",
            fmt::format("int main(void) {{ for (int i = 0; i < {}; ++i) sink++; }}", rounds));
  };
  build(8);
  suite("golden_dir: g", "golden: cost");
  const std::string fork = profiler_with("codspeed");
  const Result first = run(fork + "--update --strict");
  EXPECT_EQ(first.status, 0) << first;
  EXPECT_EQ(first.at("/runs/0/threaded"), "(none)");
  const std::string profiles = " samegrind-out/runs/prog/baseline/?/callgrind.out";
  EXPECT_EQ(must("grep -h '^thread:'" + profiles +
                 " | sort -u | wc -l; grep -c -m1 ^cfni= " + profiles + " | wc -l"),
            "2\n2\n");
  EXPECT_EQ(shell("samegrind check --strict" + profiles).status, 0);
  EXPECT_EQ(shell("samegrind diff --format json" + profiles).at("/likeness"), "equal");
  EXPECT_EQ(
      must("for p in" + profiles + "; do samegrind normalize $p | md5sum; done | uniq | wc -l"),
      "1\n");
  EXPECT_EQ(
      shell("samegrind compare --format json --no-timing --base ./codspeed.sh --head ./codspeed.sh")
          .at("/output"),
      "identical");
  build(8000);
  EXPECT_THAT(run(fork).errors(), ElementsAre("golden"));

  compile("prog",
          "#include <pthread.h>\nvoid* f(void* p) { return p; }\n"
          "int main(void) { pthread_t t; pthread_create(&t, 0, f, 0); pthread_join(t, 0); }");
  EXPECT_EQ(run(fork + "--repeats 1").at("/runs/0/threaded"), "true");
}

class Libraries : public Sandbox {
 protected:
  /// lib/libx.so.1 leads to this version.
  void build_library(int work, const std::string& version = "0",
                     const std::string& flags = "") const {
    write("x.c",
          "volatile int sink;\nvoid parse(void) { for (int i = 0; i < WORK; i++) sink = i; }");
    must(
        fmt::format("mkdir -p lib; gcc -g -O1 {2} -DWORK={0} -shared -fPIC -Wl,-soname,libx.so.1 "
                    "x.c -o lib/libx.so.1.{1}\n"
                    "ln -sf libx.so.1.{1} lib/libx.so.1",
                    work, version, flags));
  }
  void build_program(int calls, const std::string& flags = "") const {
    write(
        "prog.c",
        "void parse(void);\nint main(void) { for (volatile int i = 0; i < CALLS; i++) parse(); }");
    must(fmt::format(
        "gcc -g -O1 {} -DCALLS={} prog.c lib/libx.so.1 -Wl,-rpath,'$ORIGIN/lib' -o prog", flags,
        calls));
  }
  void SetUp() override {
    build_library(10);
    build_program(3);
  }

  static constexpr const char* quickly = "repeats: 1\ngolden_dir: g\nchecks: {profiler: off}";
};

TEST_F(Libraries, OfTheProjectAreOwnAfterInitAndGetANoteOtherwise) {
  must("samegrind init --level cost -- ./prog");
  EXPECT_THAT(read("samegrind.yaml"), HasSubstr("own: [lib/libx.so.1]"));
  const std::string one_run = "--setting baseline --repeats 1";
  EXPECT_THAT(run(one_run + " --update").at("/notices"), Not(HasSubstr("libx")));
  build_library(10000, "1");
  EXPECT_THAT(run(one_run).found("golden", "function"), ElementsAre("parse"));
  suite();
  EXPECT_THAT(run().at("/notices"),
              HasSubstr("lib/libx.so.1.1 ran and lies in the project, but not in `own`"));
}

TEST_F(Libraries, WhoseLinkHasMovedAreRunAgainOnResume) {
  write("script", "#!/bin/sh\n./prog\n");
  must("chmod +x script");
  write("samegrind.yaml",
        "settings: {a: {}}\nrepeats: 1\nprograms: {direct: {command: ./prog}, wrapped: {command: "
        "./script}}");
  EXPECT_EQ(run().status, 0);
  EXPECT_THAT(run("--resume").err, HasSubstr("2 of 2 runs kept"));
  build_library(10000, "1");
  EXPECT_THAT(run("--resume").err, HasSubstr("0 of 2 runs kept"));
  // The same through a link to the folder.
  must(
      "mv lib old; ln -s old lib; samegrind run; cp -r old new; ln -sfn new lib; echo "
      ">>new/libx.so.1.1");
  EXPECT_THAT(run("--resume --program direct").err, HasSubstr("0 of 1 run kept"));
}

#ifdef __x86_64__
TEST_F(Libraries, AreCalledThroughStubsAsIfThereWereNone) {
  suite(quickly, "own: [libx.so]");
  must("samegrind run --update");
  const std::string plain = read("g/prog.golden");
  ASSERT_THAT(plain, HasSubstr("calls: parse x 3"));
  build_library(10, "0", ubuntu_flags);
  build_program(3, ubuntu_flags);
  must(
      "samegrind run; cp samegrind-out/runs/prog/baseline/0/callgrind.out three; rm -r g; "
      "samegrind run --update");
  EXPECT_EQ(read("g/prog.golden"), plain);
  build_program(4, ubuntu_flags);
  EXPECT_THAT(run().found("golden", "details"), ElementsAre(HasSubstr("calls: parse x 4")));
  EXPECT_EQ(
      shell("samegrind diff --format json three samegrind-out/runs/prog/baseline/0/callgrind.out")
          .at("/functions/0/calls/0/function"),
      "parse");
  suite(quickly, "own: [libx.so]\nenv: {LD_BIND_NOW: ''}");
  EXPECT_THAT(run().found("golden", "details"), ElementsAre(HasSubstr("calls: parse x 4")));
}

using Stubs = Sandbox;

TEST_F(Stubs, HideNeitherAQuestionToGlibcNorAHuntsCallee) {
  const std::string gcc = std::string("gcc -O1 -fno-builtin") + ubuntu_flags;
  compile("prog",
          "#include <sys/platform/x86.h>\nint main(void) { sink = CPU_FEATURE_ACTIVE(AVX2); }",
          gcc);
  suite("repeats: 1\ngolden_dir: g\nsettings: {a: {}, b: {}}", "golden: cost");
  EXPECT_THAT(run("--update").at("/notices"), HasSubstr("it asks the processor"));
  EXPECT_THAT(read("g/prog.golden"), HasSubstr("toolchain cpuid: "));
  compile("prog",
          "char a[99999] = \"x\";\nint main(void) { sink = (long)memrchr(a, 1, "
          "sysconf(_SC_NPROCESSORS_ONLN) % 50 * 999); }",
          gcc);
  EXPECT_THAT(shell("samegrind hunt --format json --whole-process --vary cpu-count=1 -- ./prog")
                  .at("/causes/0/callee"),
              HasSubstr("memrchr"));
}
#endif

using Fortified = Sandbox;

TEST_F(Fortified, TwinsOfPinnedFunctionsArePinnedToo) {
  compile("prog", R"(int main(int argc, char** argv) {
  unsigned char byte[8];
  return read(openat(AT_FDCWD, "/dev/urandom", argc - 1), byte, 8) != 8 || write(1, byte, 8) != 8;
})",
          "gcc -O1 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2");
  ASSERT_THAT(must("nm -D prog"), HasSubstr("__openat_2"));
  suite("pin: getrandom");
  EXPECT_THAT(run().errors(), IsEmpty());
}

class Initialisers : public Sandbox {
 protected:
  void build(int rounds, const std::string& compiler = "g++") const {
    write("prog.cpp", R"(#include <iostream>
volatile int sink;
struct Table { __attribute__((always_inline)) Table() { for (int i = 0; i < ROUNDS; ++i) sink = i; } } table;
int main() {})");
    must(fmt::format("{} -gdwarf-4 -O1 -DROUNDS={} prog.cpp -o prog", compiler, rounds));
  }
  void golden(const std::string& options) const {
    suite("repeats: 1\ngolden_dir: g\nchecks: {profiler: off}", "golden: " + options);
  }
};

TEST_F(Initialisers, AreOwnCodeThatFunctionsCanName) {
  for (const auto& [options, name] :
       {std::pair("cost", "(static initialisers)"),
        {"{level: cost, functions: '(static initialisers)'}", "(static initialisers)"},
        {"{level: cost, functions: '_GLOBAL__sub_I*'}", "_GLOBAL__sub_I_sink"}}) {
    golden(options);
    build(8);
    must("rm -rf g; samegrind run --update");
    build(8000);
    const Result result = run();
    EXPECT_THAT(result.errors(), ElementsAre("golden")) << options;
    EXPECT_THAT(result.found("golden", "function"), ElementsAre(name));
    if (name[0] == '(') {
      EXPECT_THAT(result.found("golden", "line"), ElementsAre("3"));
    }
  }
}

TEST_F(Initialisers, HaveOneShapeUnderGccAndClang) {
  golden("shape");
  build(8);
  must("samegrind run --update");
  EXPECT_THAT(
      read("g/prog.golden"),
      HasSubstr("function: (static initialisers)\n  blocks: 1\n  inlines: Table (prog.cpp)"));
  build(8, "clang++");
  const Result result = run();
  EXPECT_EQ(result.status, 0) << result;
}

TEST_F(Initialisers, ThatAFileOfVersion1LacksAreSaidToBeACorrection) {
  golden("shape");
  build(8);
  write("g/prog.golden", "version: 1\nlevel: shape\n\nfunction: main\n  blocks: 1\n");
  EXPECT_THAT(run().found("golden", "details"),
              ElementsAre(AllOf(HasSubstr("has been corrected"), HasSubstr("--update"))));
  must("samegrind run --update");
  EXPECT_THAT(read("g/prog.golden"),
              AllOf(HasSubstr("version: 3"), HasSubstr("(static initialisers)")));
}

class Children : public Sandbox {
 protected:
  /// The child does that; its parent waits, and exits with 0.
  [[nodiscard]] Result run_child(const std::string& body, const std::string& keys = "",
                                 const std::string& options = "") const {
    compile("prog", "OUTLINE void child(void) { " + body +
                        "; }\nint main(void) { if (fork() == 0) child(); else wait(0); }");
    suite("repeats: 1\ngolden_dir: g\nchecks: {profiler: off}", keys);
    return run("--update " + options);
  }
};

TEST_F(Children, ThatCrashFailTheRunAndAreNotRecorded) {
  for (const auto& [body, signal] :
       {std::pair("*(volatile int*)sink = 1", "SIGSEGV"), {"abort()", "SIGABRT"}}) {
    const Result result = run_child(body);
    EXPECT_THAT(
        result.found("run", "message"),
        ElementsAre(fmt::format("A child process, prog, died of {} in child (prog.c:1).", signal)));
    EXPECT_FALSE(exists("g"));
  }
  EXPECT_EQ(run_child("abort()", "children_may_crash: true").status, 0);
  compile("crashes", "int main(void) { return *(volatile int*)0; }");
  write("samegrind.yaml",
        "settings: {a: {}}\nprograms: {p: {command: [sh, -c, './crashes | cat']}}");
  EXPECT_THAT(run("--repeats 1").found("run", "message"),
              ElementsAre(HasSubstr("crashes, died of SIGSEGV in main")));
}

TEST_F(Children, ThatCrashAreSeenWhateverIsCollectedAndHoweverTheyDie) {
  for (const char* keys :
       {"profiler_args: [--toggle-collect=main]", "profiler_args: [--separate-callers=2]"})
    EXPECT_THAT(run_child("abort()", keys).found("run", "function"), ElementsAre("child")) << keys;
  // As a handler does that prints a trace and then dies of the same signal.
  EXPECT_THAT(run_child("raise(SIGSEGV)").found("run", "function"), ElementsAre("child"));
  compile("crashes", "int main(void) { abort(); }");
  const auto errors_with_status = [&](int status) {
    write("samegrind.yaml", fmt::format("settings: {{a: {{}}}}\nprograms: {{p: {{command: [sh, -c, "
                                        "'./crashes; exit {0}'], exit_code: {0}}}}}",
                                        status));
    return run("--repeats 1").errors();
  };
  EXPECT_THAT(errors_with_status(255), ElementsAre("run"));
  EXPECT_THAT(errors_with_status(128 + SIGABRT), IsEmpty());
}

TEST_F(Children, ThatSurviveAnAbortHaveNotCrashed) {
  compile("prog", R"(#include <setjmp.h>
sigjmp_buf back;
void caught(int number) { siglongjmp(back, number); }
int main(void) {
  signal(SIGABRT, caught);
  if (!sigsetjmp(back, 1)) abort();
  if (fork() == 0) raise(SIGTERM); else wait(0);
})");
  suite("repeats: 1\nchecks: {profiler: off}");
  EXPECT_THAT(run().errors(), IsEmpty());
}

TEST_F(Children, WithASanitizerAreSeenBehindAPipe) {
  compile("prog", "int main(void) { return 0; }", "gcc -fsanitize=address");
  write("samegrind.yaml", "settings: {a: {}}\nprograms: {p: {command: [sh, -c, './prog | cat']}}");
  EXPECT_THAT(run("--repeats 1").found("run", "message"),
              ElementsAre(HasSubstr("built with a sanitizer")));
}

TEST_F(Children, ThatGetSigpipeOrASignalOnPurposeAreOrdinary) {
  for (const char* body :
       {"int ends[2]; sink = pipe(ends); close(ends[0]); sink = write(ends[1], ends, 1)",
        "raise(SIGTERM)"})
    EXPECT_THAT(run_child(body).errors(), IsEmpty()) << body;
  write("death.cpp", "#include <gtest/gtest.h>\nTEST(A, B) { EXPECT_DEATH(abort(), \"\"); }");
  must("g++ death.cpp -lgtest -lgtest_main -o prog");
  suite("repeats: 1\nchecks: {profiler: off}");
  EXPECT_THAT(run().errors(), IsEmpty());
}

#ifdef __x86_64__
TEST_F(Children, ThatDieOfAnInstructionWhichValgrindLacksAreItsFault) {
  const Result unknown = run_child(R"(__asm__(".byte 0x62,0xf1,0x7c,0x48,0x58,0xc0"))");
  EXPECT_THAT(unknown.found("run", "fault"), ElementsAre("profiler"));
  EXPECT_THAT(unknown.found("run", "message"),
              ElementsAre(HasSubstr("does not know an instruction in child")));
  EXPECT_THAT(
      run_child(R"(__asm__(".byte 0x62,0xf1,0x7c,0x48,0x58,0xc0"))", "children_may_crash: true")
          .errors(),
      IsEmpty());
  EXPECT_THAT(run_child("__builtin_trap()").found("run", "fault"), ElementsAre("program"));
}
#endif

}  // namespace
}  // namespace samegrind
