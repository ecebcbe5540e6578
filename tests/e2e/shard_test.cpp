// `run --shard` and `merge`.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

/// Its work and its output follow $N, in an inlined function.
constexpr const char* follows_setting =
    R"(INLINE void spin(int n) { for (int i = 0; i < n; ++i) sink++; }
OUTLINE void work(int n) { spin(n); }
int main(void) { work(atoi(getenv("N"))); printf("%ld\n", sink); })";

constexpr const char* three_settings =
    "settings: {a: {env: {N: 1}}, b: {env: {N: 1}}, c: {env: {N: 5, TOKEN: hunter2}}}\n";

class Shards : public Sandbox {
 protected:
  /// Into the folders 1, 2 and on.
  void run_shards(int count, const std::string& options = "") const {
    must(fmt::format(
        "for i in $(seq {0}); do samegrind run --shard $i/{0} --out $i {1} || [[ $? == 1 ]]; done",
        count, options));
  }

  [[nodiscard]] Result merge(const std::string& arguments) const {
    return shell("samegrind merge --format json " + arguments);
  }
};

TEST_F(Shards, ThatAreEmptyPassAndThoseThatAreWrongAreRefused) {
  compile("prog", "int main(void) { return 0; }");
  suite("settings: {a: {}, b: {}, c: {}}");
  EXPECT_THAT(must("samegrind run --shard 9/9 --out 9"), HasSubstr("shard 9/9, 0 of 6 runs"));
  const Result incomplete = merge("9");
  EXPECT_EQ(incomplete.status, 3);
  EXPECT_THAT(incomplete.err, HasSubstr("7/9 and 8/9 are missing"));
  EXPECT_EQ(merge("9 --out 9").status, 2);
  for (const char* wrong : {"0/2", "3/2", "1", "''"})
    EXPECT_EQ(run(std::string("--shard ") + wrong).status, 2) << wrong;
  EXPECT_THAT(run("--shard 1/2 -- ./prog").err, HasSubstr("settings:\n    baseline: {}\n"));
}

TEST_F(Shards, MergeToTheReportOfOneRunWithoutTheSuiteOrTheProgram) {
  compile("prog", follows_setting);
  write("samegrind.yaml", std::string(three_settings) + R"(golden_dir: g
waivers: [{check: golden, program: prog, reason: new}, {check: format, reason: stale}]
programs:
  prog: {command: [./prog]}
  "new \xe9": {command: [./prog], golden: cost, checks: {cpu-invariance: off}})");
  const Result whole = run("--out whole");
  ASSERT_THAT(whole.found("cpu-invariance", "details").at(0),
              HasSubstr("prog.c:1 in inlined spin"));
  // One of them is empty.
  run_shards(7);
  must("rm prog samegrind.yaml");
  const Result merged = merge("7 6 5 4 3 2 1 --out merged");
  EXPECT_EQ(merged.status, 1);
  EXPECT_EQ(merged.out, whole.out);
  EXPECT_EQ(read("merged/golden.patch"), read("whole/golden.patch"));
  EXPECT_EQ(must("cd merged && find runs | sort"), must("cd whole && find runs | sort"));
  EXPECT_EQ(shell("samegrind report merged --format json").out, whole.out);
  EXPECT_EQ(shell("grep -r hunter2 [1-7] merged").status, 1);
  EXPECT_THAT(shell("GITHUB_ACTIONS=true samegrind merge [1-7]").out,
              HasSubstr("::error file=prog.c,line=1"));
  EXPECT_THAT(merge("[1-7] --strict").found("golden", "level"), ElementsAre("error", "error"));
  EXPECT_THAT(merge("[1-7] --check cpu-invariance=error").err,
              HasSubstr("cpu-invariance was not checked"));
}

TEST_F(Shards, AreComparedThoughTheyWereBuiltInOtherFoldersAndKeptLittle) {
  compile("prog", follows_setting);
  suite(std::string(three_settings) + "keep: none\ncompress: true\nchecks: {profiler: off}");
  const Result whole = run();
  must(R"(for i in 1 2 3; do (mkdir m$i; cp prelude.h prog.c samegrind.yaml m$i; cd m$i
gcc -O1 -gdwarf-4 -fno-optimize-sibling-calls -include prelude.h prog.c -o prog; samegrind run --shard $i/3); done)");
  const Result merged = merge("m?/samegrind-out --out merged");
  EXPECT_THAT(merged.found("cpu-invariance", "setting"), ElementsAre("c", "c"));
  EXPECT_EQ(merged.found("cpu-invariance", "details").at(0),
            whole.found("cpu-invariance", "details").at(0));
  EXPECT_FALSE(exists("merged/runs"));
}

TEST_F(Shards, OnOtherToolchainsAreNoFaultOfTheProgram) {
  suite("settings: {a: {env: {N: 3}}, b: {env: {N: 3}}}\nrepeats: 1\nchecks: {profiler: off}");
  compile("prog", follows_setting);
  must("samegrind run --shard 1/2 --out 1");
  compile("prog", follows_setting, "clang -O0");
  must("samegrind run --shard 2/2 --out 2");
  const Result merged = merge("1 2");
  EXPECT_EQ(merged.status, 0) << merged;
  EXPECT_THAT(merged.found("cpu-invariance", "message"),
              ElementsAre(HasSubstr("shard 2/2 ran on another toolchain than shard 1/2")));
  EXPECT_THAT(merged.found("cpu-invariance", "details").at(0), HasSubstr("clang version"));
  EXPECT_THAT(merged.at("/notices"), HasSubstr("different toolchains: the compiler is"));
  EXPECT_EQ(merge("1 2 --strict").status, 1);
  compile("prog", follows_setting, "gcc -O0");
  must("samegrind run --shard 2/2 --out 2");
  EXPECT_THAT(merge("1 2").err,
              HasSubstr("shard 2/2 (2) is foreign: it ran another build of prog"));
}

}  // namespace
}  // namespace samegrind
