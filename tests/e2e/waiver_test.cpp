#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class Waivers : public Sandbox {
 protected:
  /// A golden file that `twice` no longer matches.
  void SetUp() override {
    const auto source = [](int n) {
      return fmt::format(
          "OUTLINE void twice(void) {{ for (int i = 0; i < {}; ++i) sink++; }}\nint main(void) {{ "
          "twice(); }}",
          n);
    };
    compile("prog", source(5));
    waive("");
    must("samegrind run --update");
    compile("prog", source(9));
  }

  void waive(const std::string& waivers) const {
    suite("settings: {s: {}}\nrepeats: 1\ngolden_dir: g\nchecks: {profiler: off}\nwaivers: [" +
              waivers + "]",
          "golden: cost");
  }
};

TEST_F(Waivers, AWaivedFindingStaysVisibleAndCountedUntilStrict) {
  waive(
      "{check: program, program: 'p*', setting: s, function: twice, profiler: '3.*', reason: "
      "known, until: 2999-12-31}");
  const Result result = run();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.found("golden", "level"), ElementsAre("waived"));
  EXPECT_THAT(result.found("golden", "waiver"), ElementsAre("known (until 2999-12-31)"));
  EXPECT_FALSE(exists("samegrind-out/golden.patch"));
  EXPECT_THAT(must("samegrind run"), AllOf(HasSubstr("WAIVED golden"), HasSubstr("Reason: known"),
                                           HasSubstr("0 warnings, 1 waived")));
  EXPECT_THAT(run("--strict").errors(), ElementsAre("golden"));
}

TEST_F(Waivers, OneForAFlakyFunctionLeavesASecondFlakeAndADependenceOnTheSetting) {
  compile("prog", R"(OUTLINE void drop(void) { free(memset(malloc(99 + sink), 1, 99)); }
OUTLINE void evict(long n) { while (n-- > 0) drop(), sink++; }
OUTLINE void parse(long n) { while (n-- > 0) sink++; }
OUTLINE void decode(int n) { while (n-- > 0) sink++; }
int main(int argc, char** argv) {
  long n = run_number();
  evict(100 * n), parse(argv[1][0] == 'y' ? n : 1), decode(argv[2][0] == 'y' ? *getenv("N") : 1);
  free(strdup(argv[0]));
})",
          "gcc -O1 -fno-builtin");
  const auto run_with = [&](const char* arguments) {
    write("samegrind.yaml", fmt::format(R"(settings: {{a: {{env: {{N: 1}}}}, b: {{env: {{N: 2}}}}}}
waivers: [{{check: determinism, function: "evict*", reason: known}}]
programs: {{prog: {{command: ./prog {}}}}})",
                                        arguments));
    return run();
  };
  const Result excused = run_with("n n");
  EXPECT_EQ(excused.status, 0) << excused;
  EXPECT_THAT(run_with("y n").found("determinism", "function"),
              ElementsAre("parse", "evict", "parse", "evict"));
  const Result steady = run_with("n y");
  EXPECT_THAT(steady.errors(), ElementsAre("cpu-invariance"));
  EXPECT_THAT(steady.found("cpu-invariance", "function"), ElementsAre("decode"));
}

TEST_F(Waivers, OneThatIsWrongGetsItsPlaceAndCause) {
  for (const auto& [waiver, message] :
       {std::pair("{check: golden}", "6:11: a waiver needs a reason"),
        {"{reason: r}", "needs a check"},
        {"{check: goldn, reason: r}", "did you mean \"golden\""},
        {"{check: run, reason: r, until: 2031-02-30}", "until must be a date"}}) {
    waive(waiver);
    EXPECT_THAT(run().err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace samegrind
