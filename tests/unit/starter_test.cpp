#include "tools/init/starter.h"

#include "report/progress_line.h"
#include "suite/loader.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

TEST(AddingAProgram, KeepsEveryByteOfTheSuiteHoweverThatIsWritten) {
  for (const std::string suite :
       {"programs:\n  a:\n    command: [sh]\n", "programs:\n    a: {command: [sh]}  # last",
        "# top\r\nprograms:\r\n  a:\r\n    command: [sh]\r\n\r\n# on repeats\r\nrepeats: 3\r\n",
        "\xef\xbb\xbfprograms: {a: {command: [sh]}}\nrepeats: 3\n",
        "{\"programs\": {\"a\": {\"command\": [\"sh\"]}}}\n",
        "---\nprograms:\n  a: {command: sh}\n...\n",
        "vars: {x: \"ä\"}\nprograms:\n  a:\n    command: |\n      sh\n# end\n",
        "  programs:\n    a: {command: [sh]}\n  repeats: 3\n"}) {
    const Starter starter{.command = {"true", "a: ${b} #"},
                          .existing = suite,
                          .name = "new one",
                          .pins = {Source::time}};
    const std::string text = starter_suite(starter);
    const std::vector<Program> programs = parse_suite(text, default_suite, {}).programs;
    ASSERT_EQ(programs.size(), 2U) << text;
    const bool is_first = programs[0].name == "new one";
    EXPECT_EQ(programs[is_first ? 0 : 1].command.at(1), "a: ${b} #");
    EXPECT_EQ(programs[is_first ? 0 : 1].pins, Sources{Source::time});
    EXPECT_TRUE(programs[is_first ? 1 : 0].pins.empty());
    const auto [ours, theirs] = std::ranges::mismatch(text, suite);
    EXPECT_TRUE(text.ends_with(std::string(theirs, suite.end()))) << text;
    EXPECT_EQ(contains(replace_all(text, "\r\n", ""), "\n"), !contains(suite, "\r")) << text;
  }
}

TEST(AddingAProgram, ToASuiteThatOnlyDiscovers) {
  const Starter starter{.command = {"true"}, .existing = "discover: {ctest: .}", .name = "true"};
  const Suite suite = parse_suite(starter_suite(starter), default_suite, {});
  EXPECT_TRUE(suite.discovery);
  EXPECT_EQ(suite.programs.at(0).name, "true");
}

TEST(ProgressText, EstimatesFromThePaceSoFar) {
  using std::chrono::seconds;
  EXPECT_EQ(progress_text({"building"}, 0, seconds(9)), "building");
  EXPECT_EQ(progress_text({"profiling", 30, 90, "a"}, 20, seconds(10)),
            "profiling [30/90], about 30s left: a");
  EXPECT_EQ(progress_text({"profiling", 10, 5010}, 10, seconds(6)),
            "profiling [10/5,010], about 50 min left");
  EXPECT_EQ(progress_text({"profiling", 0, 90}, 0, seconds(10)), "profiling [0/90]");
}

}  // namespace
}  // namespace samegrind
