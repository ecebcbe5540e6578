// `contiguity` and `dump-order`.
#include <set>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class ProfilerChecks : public Sandbox {
 protected:
  void SetUp() override {
    compile("prog", "\nint main(void) {\n  sink = 1;\n  return 0;\n}",
            "gcc -O1 -fcf-protection=none");
    suite();
  }
};

TEST_F(ProfilerChecks, ASoundProfilerPassesEvenWhenStrict) {
  const Result result = run(profiler_with("sound") + "--strict");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.count("/findings"), 0);
}

TEST_F(ProfilerChecks, ASplitIsAWarningThatBlamesTheProfiler) {
  const Result result = run(profiler_with("split"));
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.count("/findings"), 2);
  EXPECT_EQ(result.at("/split_functions"), "2");
  EXPECT_THAT(result.found("contiguity", "function"), ElementsAre("main", "main"));
  EXPECT_EQ(result.at("/findings/0/level"), "warning");
  EXPECT_EQ(result.at("/findings/0/fault"), "profiler");
  EXPECT_EQ(result.at("/findings/0/file"), "prog.c");
  EXPECT_EQ(result.at("/findings/0/line"), "3");
  EXPECT_EQ(must("sed -n '" + result.at("/findings/0/profile_lines/0") + "p;" +
                 result.at("/findings/0/profile_lines/1") + "p' samegrind-out/" +
                 result.at("/findings/0/profile")),
            "fn=main\nfn=main\n");
  EXPECT_EQ(shell(result.at("/findings/0/reproduce") + " --strict").status, 1);
}

TEST_F(ProfilerChecks, LevelsComeFromTheCommandLineThenTheProgramThenTheSuite) {
  const std::string split = profiler_with("split") + "--repeats 1 ";
  suite("checks: {profiler: error}");
  EXPECT_THAT(run(split).errors(), ElementsAre("contiguity"));
  suite("checks: {contiguity: error}", "checks: {profiler: off}");
  EXPECT_EQ(run(split + "--strict").count("/findings"), 0);
  EXPECT_THAT(run(split + "--check contiguity=warn").found("contiguity", "level"),
              ElementsAre("warning"));
}

TEST_F(ProfilerChecks, AnOrderThatFollowsTheHeapIsNotTheProgramsFault) {
  const Result result = run(profiler_with("order") + "--strict");
  EXPECT_THAT(result.errors(), ElementsAre("dump-order")) << result;
}

TEST_F(ProfilerChecks, ASplitNeverTouchesTheGoldenFile) {
  suite("golden_dir: g");
  EXPECT_THAT(run(profiler_with("split") + "--strict --update").errors(),
              ElementsAre("contiguity", "contiguity"));
  EXPECT_THAT(read("g/prog.golden"), HasSubstr("function: main\n  blocks: 1\n"));
  EXPECT_THAT(run(profiler_with("split")).found("golden", "message"), IsEmpty());
}

TEST_F(ProfilerChecks, ACellRunAloneAndElsewhereGetsTheSameBytes) {
  suite("settings: {a: {}, b: {}, c: {}}");
  must(
      "samegrind run --out one; samegrind run --setting b -j 1 --out "
      "a/much/longer/path/than/the/first");
  const auto bytes = [&](const std::string& folder) {
    return must("grep -v ^pid: " + folder + "/callgrind.out");
  };
  for (const std::string run : {"/runs/prog/b/0", "/runs/prog/b/1"}) {
    EXPECT_TRUE(bytes("one" + run) == bytes("a/much/longer/path/than/the/first" + run)) << run;
  }
}

TEST_F(ProfilerChecks, EveryRunShiftsTheProfilersHeap) {
  must(
      "printf '%s\\n' '#!/bin/sh' 'for a; do case $a in --callgrind-out*) echo ${#a} >>lengths;; "
      "esac; done' "
      "'exec valgrind \"$@\"' >spy; chmod +x spy");
  suite("settings: {a: {}, b: {}}");
  EXPECT_EQ(run("--valgrind ./spy").status, 0);
  std::set<int> steps;
  for (const std::string& length : split(read("lengths"), "\n"))
    steps.insert(std::stoi(length) / 16);
  EXPECT_EQ(steps.size(), 4);
}

}  // namespace
}  // namespace samegrind
