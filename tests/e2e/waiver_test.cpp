#include <fmt/core.h>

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

TEST_F(Waivers, OneThatHasExpiredOrMatchesNothingIsReported) {
  waive(
      "{check: golden, reason: old, until: 2001-02-03}, {check: golden, program: other, reason: "
      "r}, {check: golden, setting: t, reason: r},"
      "{check: golden, function: main, reason: r}, {check: golden, profiler: '2.*', reason: r}, "
      "{check: profiler, reason: r}");
  const Result result = run();
  EXPECT_THAT(result.errors(), ElementsAre("golden"));
  Strings messages(6, "The waiver of golden at samegrind.yaml:6 matches nothing.");
  messages.front() = "The waiver of golden at samegrind.yaml:6 expired after 2001-02-03.";
  messages.back() = "The waiver of profiler at samegrind.yaml:6 matches nothing.";
  EXPECT_EQ(result.found("waiver", "message"), messages);
  EXPECT_THAT(result.found("waiver", "advice").at(4), HasSubstr("another profiler"));
}

TEST_F(Waivers, ThoseForWhatDidNotRunAreLeftAlone) {
  suite("settings: {s: {}, t: {}}\nrepeats: 1\nwaivers: [{check: golden, setting: t, reason: r}]");
  EXPECT_THAT(run("--setting s").found("waiver", "level"), IsEmpty());
  EXPECT_THAT(run("--setting t").found("waiver", "level"), ElementsAre("warning"));
  EXPECT_THAT(run("--setting t --check golden=off").found("waiver", "level"), IsEmpty());
  suite(
      "settings: {s: {}, t: {}}\nrepeats: 1\nwaivers: [{check: cpu-invariance, setting: t, reason: "
      "r}]");
  EXPECT_THAT(run("--setting t").found("waiver", "level"), IsEmpty());
}

TEST_F(Waivers, CannotPassAProgramThatWasNeverChecked) {
  compile("prog", "int main(void) { return 1; }");
  waive("{check: run, reason: r}, {check: golden, reason: r}");
  EXPECT_THAT(run().found("run", "level"), ElementsAre("waived", "error"));
  EXPECT_THAT(run("--update").found("golden", "level"), ElementsAre("error"));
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
