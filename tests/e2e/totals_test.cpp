#include "support/sandbox.h"

// What a total leaves out, and what it says of that.
namespace samegrind {

namespace {

class WholeTotals : public Sandbox {};

TEST_F(WholeTotals, AKilledChildIsNoSilentPass) {
  compile("prog", R"(#include <signal.h>
#include <sys/wait.h>
int main(void) {
  int ends[2]; char c;
  if (pipe(ends)) return 1;
  const pid_t child = fork();
  if (child == 0) for (c = write(ends[1], "x", 1);;) pause();
  return read(ends[0], &c, 1) != 1 || kill(child, SIGKILL) || wait(0) < 0;
})");
  suite("repeats: 1\nlimits: {instructions: {max: 9999999}}");
  EXPECT_THAT(run().found("run", "message"),
              ElementsAre(HasSubstr("1 of the program's processes left no profile")));
}

TEST_F(WholeTotals, TheWrapperOfForkIsNotTakenForARebuiltLibrary) {
  compile("prog", "#include <sys/wait.h>\nint main(void) { return fork() > 0 && wait(0) < 0; }");
  suite("repeats: 1\nlimits: {instructions: {max: 9999999}}");
  const Result result = run();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.at("/findings"), Not(HasSubstr("libsamegrind-fork.so")));
}

TEST_F(WholeTotals, AnExecAndAnEditedSourceGetANote) {
  compile("prog",
          "int main(int count, char** words) { return count > 1 && execl(\"/bin/true\", \"true\", "
          "NULL); }");
  suite("repeats: 1\nlimits: {instructions: {max: 9999999}}");
  EXPECT_THAT(run().at("/notices"),
              AllOf(Not(HasSubstr("calls exec")), Not(HasSubstr("is newer"))));
  must("touch -d 2001-01-01 prog");
  EXPECT_THAT(run().at("/notices"), HasSubstr("prog.c is newer than the program"));
  must("sed -i 's|./prog|./prog, x|' samegrind.yaml");
  EXPECT_THAT(run().at("/notices"),
              HasSubstr("before it calls exec only counts towards its totals"));
}

TEST_F(WholeTotals, LimitsAddNothingToThem) {
  compile("prog", "int main(void) {}");
  suite("repeats: 1");
  must("samegrind run --out before");
  suite("repeats: 1\nlimits: {instructions: 0}");
  const Result result = run("--baseline before");
  EXPECT_EQ(result.status, 0) << result;
}

TEST_F(WholeTotals, OwnLinesInsideATemplateAreOwnCode) {
  const std::string source = R"(#include <algorithm>
volatile int weight;
int values[500];
int main() { std::sort(values, values + 500, [](int a, int b) { for (int i = 0; i < ROUNDS; ++i) weight = i; return a < b; }); })";
  compile("prog", source, "g++ -O2 -DROUNDS=50");
  suite("repeats: 1");
  must("samegrind run --out before");
  compile("prog", source, "g++ -O2 -DROUNDS=100");
  const Result result = run("--baseline before --check profiler=off");
  const auto after = [&](const std::string& party) {
    return parse_number(result.at("/findings/0/growth/" + party + "/after")).value_or(0);
  };
  EXPECT_GT(after("own_code"), 10 * after("libraries")) << result;
  EXPECT_THAT(result.errors(), ElementsAre("regression"));
}

TEST_F(WholeTotals, AWaiverForAFunctionDoesNotHideAnotherFromAGoldenFile) {
  const std::string source = R"(volatile int value;
OUTLINE void big(void) { for (int i = 0; i < BIG; ++i) value = i; }
OUTLINE void small(void) { for (int i = 0; i < SMALL; ++i) value = i; }
int main(void) { big(); small(); })";
  compile("prog", source, "gcc -O1 -DBIG=10000 -DSMALL=10");
  suite("repeats: 1\ngolden_dir: g\nwaivers: [{check: regression, function: big, reason: meant}]",
        "golden: total");
  must("samegrind run --update");
  compile("prog", source, "gcc -O1 -DBIG=90000 -DSMALL=10");
  EXPECT_THAT(run().found("regression", "waiver"),
              ElementsAre(HasSubstr("growth elsewhere was not judged")));
  compile("prog", source, "gcc -O1 -DBIG=90000 -DSMALL=20000");
  EXPECT_THAT(run().errors(), ElementsAre("regression"));
}

}  // namespace

}  // namespace samegrind
