// What users stored must open in every later version. The files of tests/stored/vN were written by
// format version N, from the programs in tests/examples and a flaky one. Never regenerate them: a
// new version gets a new folder.
#include "support/sandbox.h"

namespace samegrind {
namespace {

class StoredVersion1 : public Sandbox {
 protected:
  void SetUp() override {
    must("cp -r '" SAMEGRIND_SOURCE_DIR
         "'/tests/{stored/v1,examples}/* .; gcc -g -O1 parser.c -o parser");
  }
};

TEST_F(StoredVersion1, ResultsGiveTheirWholeReport) {
  const Result result = shell("samegrind report results --format json | tee now.json");
  EXPECT_THAT(result.errors(), ElementsAre("determinism", "determinism")) << result;
  EXPECT_EQ(result.count("/runs"), 16);
  // Keys may be added, but each value stays where it was.
  EXPECT_EQ(must(R"(jq -c --slurpfile now now.json \
  '[paths(scalars) as $at | select(getpath($at) != ($now[0] | getpath($at))) | $at]' results/report.json)"),
            "[]\n");
  const Result diff = shell("samegrind diff results/runs/flaky/baseline/{0,1}/callgrind.out.gz");
  EXPECT_EQ(diff.status, 1);
  EXPECT_THAT(diff.out, HasSubstr("rebalance"));
}

// They do not say what the source was when they were made.
TEST_F(StoredVersion1, ResultsQuoteNoSource) {
  const std::string file =
      shell("samegrind report results --format json").found("determinism", "file").at(0);
  ASSERT_FALSE(file.starts_with('/')) << file;
  must("seq -f 'edited since %g' 99 >" + file);
  const std::string page = shell("samegrind report results --format html").out;
  EXPECT_TRUE(contains(page, "rebalance") && !contains(page, "edited since"));
}

TEST_F(StoredVersion1, ShardsMerge) {
  const Result result = shell("samegrind merge shards/1 shards/2 --out merged --format json");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.count("/runs"), 4);
  EXPECT_THAT(result.found("contiguity", "setting"), ElementsAre("baseline", "baseline"));
}

// Another build of samegrind wrote them, so their runs are done again.
TEST_F(StoredVersion1, ResultsAreNotRefusedByResume) {
  const Result result = run("--resume --out results --program shape --setting baseline");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.count("/runs"), 2);
  EXPECT_EQ(shell("samegrind report results --format json").out, result.out);
}

TEST_F(StoredVersion1, GoldenFilesOfEachLevelStillGate) {
  must(
      "sed -i 's/, parse_words(file)/& + parse_words(file)/' parser.c; gcc -g -O1 parser.c -o "
      "parser");
  const Result result =
      run("--program shape --program cost --program process --setting baseline --repeats 1 "
          "--check profiler=off");
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_EQ(must(R"(jq -r '.findings[] | select(.function == "main" and .level == "error" and
  (tostring | contains("parse_words x 1"))) | .program' samegrind-out/report.json | xargs)"),
            "shape cost process\n");
}

TEST_F(StoredVersion1, TheHistoryKeepsItsNightsAndTakesAnother) {
  const Result result =
      shell("samegrind report results --history history.db --date 2026-12-26 --format json");
  EXPECT_EQ(result.count("/history/nights"), 3) << result;
  EXPECT_EQ(result.at("/history/nights/0/commit"), "aaaaaaa");
  EXPECT_EQ(result.at("/history/still_failing/0/program"), "flaky");
  EXPECT_EQ(result.at("/history/still_failing/0/since"),
            R"({"commit":"bbbbbbb","date":"2026-12-25"})");
}

TEST_F(StoredVersion1, ResultsServeAsABaselineAndTheHistoryGainsMeasurements) {
  write("samegrind.yaml",
        "settings: {baseline: {}}\nrepeats: 1\nprograms: {cost: {command: [./parser, parser.c]}}");
  const Result result = run("--baseline results --check profiler=off");
  EXPECT_THAT(result.found("regression", "function"), ElementsAre("parse_words")) << result;
  EXPECT_EQ(shell("samegrind report --history history.db").status, 1);
  EXPECT_EQ(must("sqlite3 history.db 'PRAGMA user_version; SELECT count(*) FROM nights; SELECT "
                 "metric FROM measurements'"),
            "2\n3\nallocations\nestimated-time\ninstructions\n");
}

// Golden files and histories have a version 2.
using StoredVersion2 = Sandbox;

TEST_F(StoredVersion2, GoldenFilesPassAndStillGate) {
  must("cp -r '" SAMEGRIND_SOURCE_DIR
       "'/tests/{stored/v2,examples}/* .; g++ -g -O1 tables.cpp -o tables");
  EXPECT_EQ(run().status, 0);
  must("sed -i 's/always_inline/noinline/' tables.cpp; g++ -g -O1 tables.cpp -o tables");
  EXPECT_THAT(run("--program shape").found("golden", "function"),
              testing::Contains("(static initialisers)"));
}

TEST_F(StoredVersion2, TotalsOfSeveralMeasurementsOpen) {
  must("cp -r '" SAMEGRIND_SOURCE_DIR
       "'/tests/{stored/v2,examples}/* .; gcc -g -O0 parser.c -o parser");
  const Result result = run("regions.yaml");
  EXPECT_THAT(result.found("regression", "measurement"), ElementsAre("main", "parse_words"))
      << result;
  EXPECT_THAT(result.errors(), ElementsAre("regression", "regression"));
}

TEST_F(StoredVersion2, ResultsWithCostsSkippedSettingsAndCpuModelsOpenAndServeAsABaseline) {
  must("cp -r '" SAMEGRIND_SOURCE_DIR
       "'/tests/{stored/v2,examples}/* .; gcc -g -O0 models.c -o models");
  const Result stored = shell("samegrind report results --format json");
  EXPECT_EQ(stored.count("/runs"), 6) << stored;
  EXPECT_EQ(stored.count("/not_profiled"), 10);
  EXPECT_EQ(stored.at("/cpu_paths/0/function"), "sum_wide");
  const Result result = run("models.yaml --baseline results --setting baseline --setting no-fma");
  EXPECT_THAT(result.found("regression", "setting"), ElementsAre("baseline", "no-fma")) << result;
  EXPECT_THAT(result.found("regression", "function"), testing::Each("sum"));
  EXPECT_THAT(result.errors(), ElementsAre("regression", "regression"));
}

TEST_F(StoredVersion2, AGoldenFileWithSectionsForCpuModelsPassesAndStillGates) {
  if (!contains(read_file("/proc/cpuinfo"), " avx2 "))
    GTEST_SKIP() << "the models need a host with AVX2";
  must("cp -r '" SAMEGRIND_SOURCE_DIR "'/tests/stored/v2/* .; gcc -g -O1 models.c -o models");
  const std::string arguments = "models.yaml --setting baseline --setting x86-64";
  EXPECT_THAT(run(arguments).found("golden", "message"), IsEmpty());
  must("sed -i 's/: sum(900)/: sum(450) + sum(451)/' models.c; gcc -g -O1 models.c -o models");
  EXPECT_THAT(run(arguments).found("golden", "setting"), ElementsAre("x86-64"));
}

TEST_F(StoredVersion2, TotalsAndTheirHistoryOpen) {
  must("cp -r '" SAMEGRIND_SOURCE_DIR
       "'/tests/{stored/v2,examples}/* .; gcc -g -O0 parser.c -o parser");
  EXPECT_THAT(run("totals.yaml").found("regression", "metric"), ElementsAre("instructions"));
  const Result result =
      shell("samegrind report --history history.db --date 2099-01-01 --format json");
  EXPECT_EQ(result.at("/history/measurements/1/values/0"),
            run("totals.yaml").at("/measurements/0/baseline/instructions"));
}

// Golden files have a version 3.
using StoredVersion3 = Sandbox;

TEST_F(StoredVersion3, PinnedTotalsOfAGoldenFileAndOfResultsPassAndStillGate) {
  must("cp -r '" SAMEGRIND_SOURCE_DIR "'/tests/stored/v3/* .; gcc -g -O1 -pthread pool.c -o pool");
  EXPECT_EQ(shell("samegrind report results --format json").at("/measurements/0/pinned"), "true");
  EXPECT_EQ(run().status, 0);
  must("sed -i s/100000/110000/ pool.c; gcc -g -O1 -pthread pool.c -o pool");
  EXPECT_THAT(run().errors(), ElementsAre("regression"));
  EXPECT_THAT(run("--baseline results").found("regression", "function"), ElementsAre("work"));
}

}  // namespace
}  // namespace samegrind
