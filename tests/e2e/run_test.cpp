// The `run` and `format` checks, and the command around them.
#include "support/sandbox.h"

namespace samegrind {
namespace {

using Running = Sandbox;

TEST_F(Running, ABareCommandNeedsNoSuite) {
  compile("prog", R"(int main(int argc, char** argv) { return strcmp(argv[1], "--help\nme"); })");
  const Result result = run("--setting baseline --setting no-sse4.2 -- ./prog $'--help\\nme'");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.at("/schema"), "1");
  EXPECT_EQ(result.at("/verdict"), "pass");
  EXPECT_EQ(result.count("/runs"), 4);
  EXPECT_EQ(result.at("/runs/3/setting"), "no-sse4.2");
  EXPECT_EQ(result.at("/runs/3/repeat"), "1");
  EXPECT_THAT(read("samegrind-out/" + result.at("/runs/3/profiles/0")), HasSubstr("totals:"));
  EXPECT_EQ(read("samegrind-out/report.json"), result.out);
  EXPECT_EQ(result.err, "");
}

TEST_F(Running, AProgramThatFailsIsAFindingAndTheRestStillRuns) {
  compile("prog", R"(int main(int argc, char** argv) {
  if (argv[1][0] == 'c') abort();
  if (argv[1][0] == 'h') { signal(SIGTERM, SIG_IGN); for (;;) pause(); }
  if (argv[1][0] == 'k' && fork() == 0) kill(getppid(), SIGKILL);
  if (argv[1][0] == 'k') wait(0);
  fputs("last words\n", stderr);
  return argv[1][0] == 'e' ? 3 : 0;
})");
  write("samegrind.yaml", R"(
repeats: 1
settings: {baseline: {}}
programs:
  crash: {command: ./prog c}
  hang: {command: ./prog h, timeout: 1s}
  killed: {command: ./prog k}
  status: {command: ./prog e}
  nothing: {command: ./prog x, profiler_args: [--toggle-collect=absent]}
  option: {command: ./prog x, profiler_args: [--no-such-option]}
  expected: {command: ./prog e, exit_code: 3}
  fine: {command: ./prog x}
)");
  const Result result = run();
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.errors(), Strings(6, "run")) << result;
  EXPECT_THAT(
      result.found("run", "message"),
      ElementsAre("The program was killed by SIGABRT.", "The program did not finish within 1s.",
                  "The program was killed by SIGKILL.", "The program exited with status 3, not 0.",
                  "The profile has no costs: nothing was collected.",
                  "The profiler exited with status 1."));
  EXPECT_THAT(result.found("run", "details").at(3), HasSubstr("last words"));
  EXPECT_NE(result.at("/runs/7/own_instructions"), "(none)");
}

TEST_F(Running, NothingCollectedIsNoPassAtAnyLevel) {
  compile("prog", "int main(void) {}");
  suite("repeats: 1", "profiler_args: [--toggle-collect=absent]");
  EXPECT_THAT(run("--check run=off").errors(), ElementsAre("run"));
}

TEST_F(Running, AMalformedProfileIsAFormatFinding) {
  compile("prog", "int main(void) {}");
  suite("repeats: 1");
  EXPECT_THAT(run(profiler_with("sound")).errors(), IsEmpty());
  EXPECT_THAT(run(profiler_with("totals")).found("format", "message"),
              ElementsAre(HasSubstr("the self costs add up to")));
  EXPECT_THAT(run(profiler_with("garbage")).errors(), ElementsAre("format"));
  EXPECT_THAT(run(profiler_with("truncate")).errors(), ElementsAre("run", "format"));
}

TEST_F(Running, TheProgramGetsWhatTheSuiteSaysAndNothingOfTheCallers) {
  compile("prog", R"(int main(void) {
  printf("%c %s %s %s %d", getchar(), getenv("MINE"), getenv("LC_ALL"), getenv("SECRET") ?: "-", access("here", F_OK));
})");
  write("data/here", "i");
  suite("repeats: 1", "cwd: data\nstdin: data/here\nenv: {MINE: m}");
  must(
      "mkdir other; cd other; SECRET=s LC_ALL=POSIX VALGRIND_OPTS=--bad samegrind run "
      "../samegrind.yaml");
  EXPECT_EQ(read("other/samegrind-out/runs/prog/baseline/0/stdout"), "i m C - 0");
}

TEST_F(Running, AWrapperScriptAndForkedChildrenAreProfiled) {
  compile("real",
          "OUTLINE void child(void) { sink++; }\nint main(void) { if (fork() == 0) child(); else "
          "wait(0); }");
  must("printf '#!/bin/sh\\nexec ./real\\n' >prog; chmod +x prog");
  suite("golden_dir: g");
  const Result result = run("--update");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.count("/runs/0/profiles"), 2);
  EXPECT_THAT(read("g/prog.golden"), HasSubstr("calls: child x 1"));
}

TEST_F(Running, WorkThatLeavesNoProfileIsNotPassedOver) {
  compile("prog", R"(int main(int argc, char** argv) {
  if (argv[1][0] == 'e') execl("/bin/true", "true", NULL);
  int ready[2];
  char byte;
  if (pipe(ready) != 0) return 1;
  const pid_t child = fork();
  if (child == 0) return write(ready[1], "x", 1) + pause();
  if (read(ready[0], &byte, 1) == 1 && argv[1][0] == 'k') kill(child, SIGKILL), wait(0);
})");
  write("samegrind.yaml",
        "repeats: 1\nsettings: {a: {}}\nprograms: {kills: {command: ./prog k}, leaves: {command: "
        "./prog l}, execs: {command: ./prog e}}");
  const Result result = run();
  EXPECT_THAT(result.found("run", "message"),
              ElementsAre("1 of the program's processes left no profile.",
                          HasSubstr("left processes running")));
  EXPECT_THAT(result.at("/notices"),
              HasSubstr("before it calls exec only counts towards its totals"));
}

TEST_F(Running, ABareCommandTakesItsTimeOutFromTheCommandLine) {
  EXPECT_THAT(
      run("--setting baseline --repeats 1 --timeout 200ms -- sleep 1000").found("run", "message"),
      ElementsAre("The program did not finish within 0.2s."));
}

TEST_F(Running, WrongInputStopsItBeforeAnythingRuns) {
  compile("prog", "int main(void) { run_number(); }");
  suite("repeat: 2");
  const Result result = run();
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.err,
            "samegrind: samegrind.yaml:2:1: unknown key \"repeat\"; did you mean \"repeats\"?\n");
  suite();
  for (const char* arguments : {"--program x", "--setting x", "--check x=off", "--check run",
                                "--repeats 0", "-j x", "--update", "--define a=b", "--format yaml",
                                "--bogus", "gone.yaml", "prog", "-- ./gone", "--"}) {
    const Result wrong = run(arguments);
    EXPECT_EQ(wrong.status, 2) << arguments;
    EXPECT_THAT(wrong.err, testing::StartsWith("samegrind: ")) << arguments;
  }
  EXPECT_FALSE(exists("runs") || exists("samegrind-out"));
}

TEST_F(Running, WithoutValgrindItSaysHowToInstallIt) {
  for (const char* command :
       {"run -- /bin/true", "doctor", "run --valgrind /bin/false -- /bin/true"}) {
    const Result result =
        shell(std::string("self=$(command -v samegrind); PATH=/nowhere \"$self\" ") + command);
    EXPECT_EQ(result.status, 3) << command;
    EXPECT_THAT(result.err, HasSubstr("apt-get install valgrind")) << command;
  }
}

TEST_F(Running, AReusedFolderLosesItsResultsAndNothingElse) {
  compile("prog", "int main(void) {}");
  suite();
  must(
      "samegrind run --out 'o %p'; cd 'o %p'; touch mine runs/prog/baseline/0/notes; cd ..; "
      "samegrind run --out 'o %p' --repeats 1");
  EXPECT_TRUE(exists("o %p/mine") && exists("o %p/runs/prog/baseline/0/notes"));
  EXPECT_TRUE(exists("o %p/runs/prog/baseline/0/callgrind.out"));
  EXPECT_FALSE(exists("o %p/runs/prog/baseline/1"));
  write("foreign/report.json", "precious");
  EXPECT_EQ(run("--out foreign").status, 2);
  EXPECT_EQ(read("foreign/report.json"), "precious");
  EXPECT_THAT(shell("flock 'o %p' samegrind run --out 'o %p'").err,
              HasSubstr("another samegrind is writing there"));
}

TEST_F(Running, ADefinedPathCountsFromTheCurrentFolder) {
  compile("prog", "int main(int argc, char** argv) { return access(argv[1], F_OK); }");
  write("sub/s.yaml",
        "vars: {b: gone}\nrepeats: 1\nsettings: {a: {}}\nprograms: {p: {command: ['${b}/prog', "
        "'${b}/prog']}}");
  must("mkdir bin; mv prog bin");
  EXPECT_EQ(run("sub/s.yaml").status, 2);
  EXPECT_EQ(run("sub/s.yaml --define b=bin").status, 0);
}

TEST_F(Running, ColourAndProgressAppearOnlyOnATerminal) {
  compile("prog", "int main(void) {}");
  suite();
  EXPECT_THAT(must("samegrind run 2>&1"), Not(HasSubstr("\x1b")));
  EXPECT_THAT(must("NO_COLOR= TERM=xterm script -qec 'samegrind run' /dev/null"),
              AllOf(HasSubstr("[2/2]: prog, baseline"), HasSubstr("\x1b[32mPASS")));
  EXPECT_THAT(must("NO_COLOR=1 TERM=xterm script -qec 'samegrind run' /dev/null"),
              Not(HasSubstr("\x1b[32m")));
}

}  // namespace
}  // namespace samegrind
