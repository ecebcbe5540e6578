// What makes a run quicker must change no answer: served debug files, skipped settings, reused
// runs.
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Savings : public Sandbox {
 protected:
  void SetUp() override {
    if (shell("samegrind doctor --format json").at("/tracer") != "true")
      GTEST_SKIP() << "these need the tracer";
  }

  [[nodiscard]] Strings skipped_in_report() const {
    return split(must("jq -r '.not_profiled[]?.setting' samegrind-out/report.json"), "\n");
  }
};

TEST_F(Savings, SymbolsAloneGiveTheSameCountsAndTheReportSaysWhatWentUnchecked) {
  compile("prog", R"c(int main(void) { printf("%f\n", atof("1.5")); })c");
  suite("repeats: 1\ngolden_dir: g", "golden: process");
  const std::string profile = "samegrind-out/runs/prog/baseline/0/callgrind.out";
  must("samegrind run --update --check attribution=error || [[ $? == 1 ]]");
  EXPECT_THAT(read(profile), HasSubstr("strtod_l.c"));
  EXPECT_THAT(read("samegrind-out/report.json"), Not(HasSubstr("system libraries")));

  const Result result = run();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.found("golden", "message"), IsEmpty());
  EXPECT_THAT(read(profile), AllOf(HasSubstr("strtod_l_internal"), Not(HasSubstr("strtod_l.c"))));
  EXPECT_THAT(result.at("/notices"), Not(HasSubstr("system libraries")));
  EXPECT_THAT(run("--check profiler=warn").at("/notices"),
              HasSubstr("in system libraries were not checked"));

  suite("repeats: 1", "own: [libc.so]");
  must("samegrind run");
  EXPECT_THAT(read(profile), HasSubstr("strtod_l.c"));
}

TEST_F(Savings, AMissingDamagedOrUnwritableCacheChangesNoAnswer) {
  compile("prog", "int main(void) { puts(\"a\"); }", "gcc -O1 -gz");
  suite("repeats: 1\nsettings: {old: {hwcaps: [-AVX2]}}");
  const std::string cold = run().out;
  ASSERT_THAT(list_folder(path("../cache/samegrind/samegrind-entries")), Not(IsEmpty()));
  EXPECT_EQ(run().out, cold);
  must(
      "for file in ../cache/samegrind/*/*; do printf '\\0\\0\\0\\0' | dd of=$file bs=1 seek=20 "
      "conv=notrunc; done");
  EXPECT_EQ(run().out, cold);
  const Result without = run("--cache prog.c");
  EXPECT_EQ(without.out, cold);
  EXPECT_EQ(without.err, "");
}

TEST_F(Savings, AProgramNeitherSeesTheTracerNorIsKeptFromTracing) {
  compile("prog", R"(#include <sys/ptrace.h>
int main(int argc, char** argv) {
  char line[999];
  for (FILE* file = fopen("/proc/self/status", "r"); fgets(line, 999, file);) if (line[1] == 'r') printf("%s", line);
  int status = 0;
  if (argc > 1 && fork() == 0) _exit(ptrace(PTRACE_TRACEME, 0, 0, 0) != 0);
  wait(&status);
  return status != 0;
})");
  for (const char* argument : {"", " trace"}) {
    const Result result = run(std::string("--setting baseline --repeats 1 -- ./prog") + argument);
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(read("samegrind-out/runs/prog/baseline/0/stdout"), HasSubstr("TracerPid:\t0\n"));
  }
}

TEST_F(Savings, AutoSkipsOnlySettingsThatWouldRunNoNewCode) {
  if (!contains(read_file("/proc/cpuinfo"), " fma ")) GTEST_SKIP() << "this needs a host with FMA";
  // `pow` has no public resolver, and `floor` is the only function that SSE4.1 alone decides.
  compile("prog", R"(#include <math.h>
int main(int argc, char** argv) { sink = argc > 1 ? floor(pow(argc, 0.3)) : 0; })",
          "gcc -O0 -fno-builtin -Wl,--no-as-needed -lm");
  const std::string quick = "--repeats 1 --check profiler=off ";
  const Result plain = run(quick + "-- ./prog");
  EXPECT_EQ(plain.status, 0) << plain;
  EXPECT_THAT(skipped_in_report(), testing::IsSupersetOf({"no-fma", "no-sse4.1"}));
  EXPECT_EQ(plain.count("/runs") + plain.count("/not_profiled"), plain.count("/settings"));

  must("samegrind run " + quick +
       "--setting 'base*' --setting 'no-sse4*' --setting no-fma -- ./prog");
  EXPECT_THAT(skipped_in_report(), ElementsAre("no-sse4.2", "no-sse4.1"));
  must("samegrind run " + quick +
       "--setting 'base*' --setting 'no-sse4*' --setting 'no-fm?' -- ./prog 1");
  EXPECT_THAT(skipped_in_report(), ElementsAre("no-sse4.2"));
}

TEST_F(Savings, AutoSkipsNothingForAProgramThatAsksGlibcItself) {
  compile(
      "prog",
      "#include <sys/platform/x86.h>\nint main(void) { printf(\"%d\", CPU_FEATURE_ACTIVE(FMA)); }");
  const Result result =
      run("--repeats 1 --check profiler=off --setting 'base*' --setting 'no-f*' -- ./prog");
  EXPECT_THAT(skipped_in_report(), IsEmpty());
  EXPECT_THAT(result.found("cpu-invariance", "setting"), testing::Contains("no-fma"));
}

TEST_F(Savings, ResumingWatchesWhatARunOpenedListedOrMissedButNotWhatItWrote) {
  compile("prog", R"(#include <dirent.h>
int main(void) {
  sink = fopen("data", "r") != 0;
  sink = access("optional", R_OK);
  sink = readdir(opendir("folder")) != 0;
  fputs("x", fopen("log", "a"));
})");
  suite("repeats: 1\nchecks: {profiler: off}");
  must("echo 1 >data; mkdir folder; samegrind run");
  const auto is_reused_after = [&](const std::string& change) {
    must(change);
    return run("--resume").at("/runs/0/reused") == "true";
  };
  EXPECT_TRUE(is_reused_after("echo 1 >data; echo more >>log; touch unrelated"));
  EXPECT_THAT(must("samegrind run --resume"), HasSubstr("1 of 1 run reused"));
  for (const char* change : {"echo 2 >data", "touch optional", "touch folder/new", "rm optional"})
    EXPECT_FALSE(is_reused_after(change)) << change;
}

TEST_F(Savings, AHealthyPassIsShortUnlessAProfilerCheckIsNamed) {
  const std::string command = "--setting baseline --setting no-avx2 -- " +
                              std::string(trim(must("command -v gzip"))) + " -V";
  const std::string brief = must("samegrind run " + command);
  EXPECT_LE(std::count(brief.begin(), brief.end(), '\n'), 10) << brief;
  EXPECT_THAT(brief, AllOf(Not(HasSubstr("split")), HasSubstr("0 errors, 0 warnings")));
  EXPECT_THAT(brief, Not(HasSubstr("Valgrind")));
  EXPECT_THAT(must("samegrind report --format markdown"), Not(HasSubstr("the profiler")));
  EXPECT_THAT(must("samegrind report --check profiler=warn"), HasSubstr(" split function"));
}

TEST_F(Savings, ResumingAlsoWatchesLinksFoldersModesAndMissingExecutables) {
  compile("prog", R"(#include <fcntl.h>
int main(void) {
  char text[99];
  sink = readlink("link", text, 99) + access("mode", X_OK) + execl("./helper", "helper", NULL);
  sink = symlink("target", "ours") + open("ours", O_RDONLY) + unlink("ours");
  sink = link("source", "copy") + open("copy", O_RDONLY) + unlink("copy");
  sink = read(open("state", O_RDONLY), text, 99) + write(open("state", O_WRONLY), "s", 1);
  sink = open("out/data", O_RDONLY) + chdir("folder");
})");
  suite("repeats: 1\nchecks: {profiler: off}");
  must(
      "ln -s a link; touch mode target source state; samegrind run --out out; touch out/data; "
      "samegrind run --out out --resume");
  const auto is_reused_after = [&](const std::string& change) {
    must(change);
    return run("--resume --out out").at("/runs/0/reused") == "true";
  };
  EXPECT_TRUE(is_reused_after(":"));
  for (const char* change : {"ln -sfn b link", "chmod +x mode", "touch helper", "echo >target",
                             "echo >source", "echo edit >state", "echo >out/data", "mkdir folder"})
    EXPECT_FALSE(is_reused_after(change)) << change;
}

TEST_F(Savings, ARunIsNotReusedIfItsInputWasEditedMeanwhileOrWentUnwatched) {
  compile("prog", R"(#include <fcntl.h>
#include <sys/ptrace.h>
int main(int argc, char** argv) {
  if (argc > 1) return ptrace(PTRACE_PEEKDATA, 0, 0, 0) == 0;
  sink = fgetc(fopen("data", "r"));
  return close(open("edit", O_WRONLY)) || close(open("done", O_WRONLY));
})");
  suite("repeats: 1\nchecks: {profiler: off}");
  // The editor holds the run up between two openings of a named pipe.
  const std::string edit = "{ cat edit; echo 2 >data; cat done; } >edit.log 2>&1 & ";
  must("echo 1 >data; mkfifo edit done; " + edit + "samegrind run");
  EXPECT_THAT(must(edit + "samegrind run --resume; exec 3<>edit; exec 3>&- 4<>done"),
              Not(HasSubstr("reused")));
  const std::string traces = "--setting baseline --repeats 1 --check profiler=off -- ./prog traces";
  must("samegrind run " + traces);
  EXPECT_NE(run("--resume " + traces).at("/runs/0/reused"), "true");
}

TEST_F(Savings, AutoSkipsNothingAfterAnExec) {
  if (!contains(read_file("/proc/cpuinfo"), " fma ")) GTEST_SKIP() << "this needs a host with FMA";
  compile("prog",
          R"(int main(int argc, char** argv) { if (argc > 1) execl("./prog", "./prog", NULL); })");
  const std::string some =
      "--repeats 1 --check profiler=off --setting 'base*' --setting 'no-fm?' -- ./prog";
  must("samegrind run " + some);
  EXPECT_THAT(skipped_in_report(), ElementsAre("no-fma"));
  must("samegrind run " + some + " again");
  EXPECT_THAT(skipped_in_report(), IsEmpty());
}

}  // namespace
}  // namespace samegrind
