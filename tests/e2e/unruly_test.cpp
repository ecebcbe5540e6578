// Programs that misbehave, and interrupts. None of them may leave a process behind.
#include <fmt/format.h>

#include <csignal>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class Unruly : public Sandbox {
 protected:
  void TearDown() override { EXPECT_THAT(survivors(), IsEmpty()); }

  /// Leaves a daemon that holds a lock on the file `held`. With an argument it then says so through
  /// the pipe `ready`, and hangs. Neither heeds SIGTERM.
  void compile_daemon() const {
    compile("prog", R"(#include <sys/file.h>
int main(int argc, char** argv) {
  int started[2];
  char byte;
  signal(SIGTERM, SIG_IGN);
  if (pipe(started) != 0) return 1;
  if (fork() == 0) {
    setsid();
    if (fork() != 0) return 0;
    flock(open("held", O_RDONLY | O_CREAT, 0666), LOCK_SH);
    if (chdir("/") + write(started[1], "x", 1) == 1) for (;;) pause();
  }
  if (wait(0) < 0 || read(started[0], &byte, 1) != 1) return 1;
  if (argc > 1 && write(open("ready", O_WRONLY), "\n", 1) == 1) for (;;) pause();
})");
    must("mkfifo ready");
  }

  /// Sends the signal once something is written to `ready`. Only that can end the command.
  [[nodiscard]] Result interrupted(const std::string& command, int signal) const {
    return shell(fmt::format("exec 3<>ready; {} --timeout 1h -j1 & read -u 3; kill -{} $!; wait $!",
                             command, signal));
  }
};

TEST_F(Unruly, IgnoringSigtermDoesNotOutlastTheTimeOut) {
  compile("prog", R"(int main(int argc, char** argv) {
  signal(SIGTERM, SIG_IGN);
  fork();
  if (argc > 1) kill(0, SIGSTOP);
  for (;;) sink++;
})");
  write("samegrind.yaml",
        "repeats: 1\ntimeout: 1s\nsettings: {a: {}}\nprograms: {spins: {command: ./prog}, stops: "
        "{command: ./prog s}}");
  const Result result = run();
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.found("run", "message"), Strings(2, "The program did not finish within 1s."));
}

TEST_F(Unruly, ADaemonIsAFindingAndEndsWithItsRun) {
  compile_daemon();
  // The second program would wait for ever if the daemon lived until the matrix ends.
  write("samegrind.yaml",
        "repeats: 1\nsettings: {a: {}}\nprograms: {leaves: {command: ./prog}, waits: {command: "
        "flock held true}}");
  const Result result = run("-j1");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.found("run", "program"), ElementsAre("leaves"));
  EXPECT_THAT(result.found("run", "message"), ElementsAre(HasSubstr("left processes running")));
}

TEST_F(Unruly, ChildrenAreComparedWhicheverStartedFirst) {
  compile("child", R"(OUTLINE void work(long n) { while (n-- > 0) sink++; }
int main(int argc, char** argv) { work(atol(argv[1]) + (getenv("FLAKY") ? run_number() : 0)); })");
  compile("prog", R"(int main(void) {
  const char* amounts[] = {"100", "200"};
  const long first = run_number() & 1;
  for (long i = 0; i < 2; ++i) {
    if (fork() == 0) execl("./child", "child", amounts[i ^ first], NULL);
    wait(0);
  }
})");
  suite("", "own: [child]");
  const Result result = run("-j1");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(must("cd samegrind-out/runs/prog/baseline; grep -ho 'child [12]00' [01]/*.out.[23]"),
            "child 100\nchild 200\nchild 100\nchild 200\n");
  suite("", "own: [child]\nenv: {FLAKY: yes}");
  EXPECT_THAT(run("-j1").found("determinism", "function"), ElementsAre("work"));
}

TEST_F(Unruly, NoProgramTakesTheCallersInput) {
  compile("prog", R"(int main(void) { for (int c; (c = getchar()) != EOF;) putchar(c); })");
  suite();
  EXPECT_EQ(must("echo mine | { samegrind run >report; cat - samegrind-out/runs/*/*/*/stdout; }"),
            "mine\n");
  write("input", "all of it\n");
  suite("", "stdin: input");
  EXPECT_EQ(must("samegrind run >report; cat samegrind-out/runs/*/*/*/stdout"),
            "all of it\nall of it\n");
}

TEST_F(Unruly, GigabytesOfOutputAreComparedToTheLastByteButNotKept) {
  compile("prog", R"(static char block[1 << 20];
int main(void) {
  for (int i = 0; i < 2050; ++i) sink = write(1, block, sizeof block);
  block[0] = (char)run_number();
  return write(1, block, 1) != 1;
})");
  suite();
  const Result result = shell("command time -q -f %M -o peak samegrind run --format json");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.found("determinism", "message"), ElementsAre(HasSubstr("print"))) << result;
  EXPECT_THAT(result.found("determinism", "details"), ElementsAre(HasSubstr("16 MiB")));
  EXPECT_LT(std::stoul(read("peak")), 1'000'000);
  EXPECT_EQ(must("stat -c %s samegrind-out/runs/*/*/*/stdout"), "16777216\n16777216\n");
}

TEST_F(Unruly, AProgramThatKillsItsProfilerFailsAlone) {
  compile("prog", R"(int main(int argc, char** argv) {
  if (argv[1][0] == 'g') kill(0, SIGKILL);
  if (argv[1][0] == 'c' && fork() == 0) kill(getppid(), SIGKILL);
  wait(0);
})");
  write("samegrind.yaml",
        "settings: {a: {}}\nrepeats: 1\nprograms: {group: {command: ./prog g}, child: {command: "
        "./prog c}, fine: {command: ./prog f}}");
  const Result result = run();
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.errors(), Strings(2, "run"));
  EXPECT_EQ(result.found("run", "message"), Strings(2, "The program was killed by SIGKILL."));
  EXPECT_NE(result.at("/runs/2/own_instructions"), "(none)");
}

TEST_F(Unruly, AnInterruptKeepsWhatHasFinishedAndEndsTheRest) {
  compile_daemon();
  write("samegrind.yaml",
        "repeats: 1\nsettings: {a: {}}\nprograms: {quick: {command: /bin/true}, hangs: {command: "
        "./prog h}, never: {command: /bin/true}}");
  for (const int signal : {SIGINT, SIGTERM}) {
    const Result result = interrupted("samegrind run --format json", signal);
    EXPECT_EQ(result.status, 128 + signal) << result;
    EXPECT_EQ(result.at("/verdict"), "incomplete");
    EXPECT_EQ(result.count("/runs"), 1);
    EXPECT_EQ(result.at("/runs/0/program"), "quick");
    EXPECT_EQ(read("samegrind-out/report.json"), result.out);
    EXPECT_THAT(survivors(), IsEmpty());
  }
  const Result again = shell("samegrind report");
  EXPECT_EQ(again.status, 3);
  EXPECT_THAT(again.out, HasSubstr("INCOMPLETE  1 of 3 runs"));
}

TEST_F(Unruly, AnInterruptBeforeTheFirstRunLeavesAReportToo) {
  write("slow", "#!/bin/sh\ntrap '' TERM; echo >" + path("ready") + "; exec sleep 3600\n");
  must("chmod +x slow; mkfifo ready");
  write("samegrind.yaml", "profiler: ./slow\nprograms: {p: {command: /bin/true}}");
  const Result result = interrupted("samegrind run --format json", SIGINT);
  EXPECT_EQ(result.status, 128 + SIGINT) << result;
  EXPECT_EQ(result.at("/verdict"), "incomplete");
  EXPECT_EQ(read("samegrind-out/report.json"), result.out);
}

TEST_F(Unruly, AnInterruptEndsAHuntAndAComparison) {
  compile_daemon();
  write("samegrind.yaml", "settings: {a: {}}\nprograms: {hangs: {command: ./prog h}}");
  for (const char* command : {"hunt", "compare --base valgrind --head valgrind"}) {
    const Result result = interrupted(fmt::format("samegrind {} --format json", command), SIGTERM);
    EXPECT_EQ(result.status, 128 + SIGTERM) << result;
    EXPECT_EQ(result.at("/verdict"), "incomplete");
    EXPECT_THAT(survivors(), IsEmpty()) << command;
  }
}

TEST_F(Unruly, NothingOutlivesASamegrindThatIsKilled) {
  compile_daemon();
  write("samegrind.yaml", "settings: {a: {}}\nprograms: {hangs: {command: ./prog h}}");
  EXPECT_EQ(interrupted("samegrind run", SIGKILL).status, 128 + SIGKILL);
  for (int tenths = 0; tenths < 10 * patience_in_seconds && !survivors().empty(); ++tenths)
    must("sleep 0.1");
  EXPECT_THAT(survivors(), IsEmpty());
}

}  // namespace
}  // namespace samegrind
