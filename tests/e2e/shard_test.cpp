// `run --shard` and `merge`.
#include <fmt/core.h>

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

TEST_F(Shards, DivideTheCellsEvenlyAndKeepRepeatsTogether) {
  compile("prog", "int main(void) { return 0; }");
  suite("settings: {a: {}, b: {}, c: {}}\nchecks: {profiler: off}");
  Strings seen;
  for (const char* shard : {"1/2", "2/2"}) {
    const Result result = run(std::string("--strict --shard ") + shard);
    EXPECT_EQ(result.at("/verdict"), "pass");
    EXPECT_THAT(result.at("/notices"), HasSubstr("`samegrind merge` compares"));
    for (size_t i = 0; i < result.count("/runs"); ++i)
      seen.push_back(shard + result.at(fmt::format("/runs/{}/setting", i)));
  }
  EXPECT_THAT(seen, ElementsAre("1/2a", "1/2a", "1/2b", "1/2b", "2/2c", "2/2c"));
  EXPECT_THAT(must("samegrind run --shard 9/9"), HasSubstr("shard 9/9, 0 of 6 runs"));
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

TEST_F(Shards, ThatAreMissingDuplicateDamagedOrForeignAreRefusedByName) {
  compile("prog", "int main(void) { return 0; }");
  suite("settings: {a: {}, b: {}, c: {}}\nrepeats: 1");
  run_shards(3);
  must("samegrind merge 1 2 3 --out merged; samegrind run --shard 2/3 --repeats 2 --out longer");
  must("samegrind run --shard 4/4 --out fourth; mkdir empty");
  const std::string before = read("merged/report.json");
  const auto damaged = [](const std::string& how) {
    return "rm -rf x; cp -r 2 x; (cd x; " + how + "); ";
  };
  for (const auto& [setup, folders, message] : std::vector<std::array<std::string, 3>>{
           {"", "1 3", "shard 2/3 is missing"},
           {"", "1", "shards 2/3 and 3/3 are missing"},
           {"", "1 nowhere 3", "nowhere does not exist"},
           {"", "1 2 3 empty", "empty is no results folder"},
           {"cp -r 2 again; ", "1 2 again 3", "shard 2/3 (again) is a duplicate of 2"},
           {"", "longer 1 3",
            "shard 2/3 (longer) is foreign: it differs from shard 1/3 (1) in its repeats (2, not "
            "1)"},
           {"", "1 2 3 fourth", "number of shards (4, not 3)"},
           {"cp -r merged old; ", "old", "old is no shard"},
           {damaged("rm samegrind-summary"), "1 x 3", "shard 2/3 (x) has not finished"},
           {damaged("sed -i 2d samegrind-summary"), "1 x 3", "shard 2/3 (x) is damaged"},
           {damaged("truncate -s -9 samegrind-journal"), "1 x 3",
            "x/samegrind-journal was changed"},
           {damaged("truncate -s 9 report.json"), "1 x 3", "x/report.json was changed"},
           {damaged("echo >>runs/prog/b/0/callgrind.out"), "1 x 3",
            "b/0/callgrind.out was changed"},
           {damaged("rm -r runs"), "1 x 3",
            "(x) is damaged: x/runs/prog/b/0/callgrind.out is missing"},
           {"echo '    exit_code: 4' >>samegrind.yaml; samegrind run --shard 2/3 --out other; ",
            "1 other 3", "(other) is foreign: it differs from shard 1/3 (1) in its programs"}}) {
    const Result result = shell(fmt::format("{}samegrind merge {} --out merged", setup, folders));
    EXPECT_EQ(result.status, 3) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_EQ(read("merged/report.json"), before);
  EXPECT_EQ(merge("1 2 3 --out 2").status, 2);
}

}  // namespace
}  // namespace samegrind
