#include <algorithm>

#include "cli/commands/common.h"
#include "report/json.h"
#include "report/text.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

Report report_of_size(size_t programs, size_t settings) {
  Report report{Matrix{.profiler = "valgrind-1", .repeats = 1}};
  for (size_t s = 0; s < settings; ++s)
    report.matrix->settings.push_back({{"setting" + std::to_string(s)}});
  for (size_t p = 0; p < programs; ++p) {
    report.matrix->programs.push_back("program" + std::to_string(p));
    for (const SettingSummary& summary : report.matrix->settings) {
      report.matrix->runs.push_back({report.matrix->programs.back(), summary.setting.name});
    }
  }
  return report;
}

TEST(TextReport, LeadsWithErrorsAndGroupsWhatRepeats) {
  Report report = report_of_size(2, 2);
  report.matrix->settings[1].effect = SettingEffect::unverified;
  report.matrix->runs[0].splits = 1;
  report.findings.push_back({.check = Check::contiguity,
                             .message = "f is split.",
                             .advice = "Not yours.",
                             .level = Level::warning,
                             .program = "program0",
                             .setting = "setting0",
                             .repeat = 0,
                             .place = {{"f"}},
                             .profile = "p"});
  for (const char* setting : {"setting0", "setting1"}) {
    report.findings.push_back({.check = Check::dump_order,
                               .level = Level::warning,
                               .program = "program0",
                               .setting = setting});
    report.findings.push_back({.check = Check::determinism,
                               .message = "It differs.",
                               .details = {"here"},
                               .advice = "Yours.",
                               .program = "program1",
                               .setting = setting,
                               .reproduce = "again"});
  }
  report.matrix.value().shows_profiler = true;
  EXPECT_EQ(text_of(report, {false, "out"}),
            R"(FAIL determinism  program1, under setting0 and setting1
  It differs.
    here
  Yours.
  Reproduce: again

WARN contiguity  program0, setting0, repeat 0
  f is split.
    in out/p
  Not yours.

WARN dump-order  equal repeats are written in different orders in 2 cells: a fault of the profiler

          setting0  setting1 (unverified)
program0  1 split   ok
program1  FAIL      FAIL

FAIL  2 programs x 2 settings x 1 repeat on valgrind-1: 2 errors, 3 warnings, 1 split function
)");
}

TEST(TextReport, MisattributedLibraryCodeTakesOneLineUnlessItFails) {
  Report report = report_of_size(1, 1);
  report.findings.push_back({.check = Check::attribution,
                             .message = "In libc.",
                             .level = Level::warning,
                             .program = "program0",
                             .place = {{"f"}}});
  EXPECT_THAT(text_of(report, {}),
              testing::StartsWith("WARN attribution  addresses in 1 library function are "
                                  "misattributed: a fault of the profiler\n\n"));
  report.findings.push_back(report.findings[0]);
  report.findings[1].message = "In own code.";
  report.findings[1].own = true;
  EXPECT_THAT(text_of(report, {}), HasSubstr("  In own code.\n  And 1 more finding"));
  report.findings[0].level = Level::error;
  EXPECT_THAT(text_of(report, {}), HasSubstr("In libc."));
}

TEST(TextReport, StaysShortHoweverMuchFails) {
  Report report = report_of_size(200, 4);
  for (const Sample& run : report.matrix->runs) {
    report.findings.push_back({.message = "It failed.",
                               .details = Strings(100, "x"),
                               .program = run.program,
                               .setting = run.setting});
  }
  const std::string text = text_of(report, {false, "out"});
  EXPECT_LE(std::count(text.begin(), text.end(), '\n'), 80);
  EXPECT_THAT(text, HasSubstr("all are in out/report.json"));
  EXPECT_THAT(text, HasSubstr("800 errors"));
}

TEST(Reports, UsersTextStaysText) {
  Report report = report_of_size(1, 1);
  report.findings.push_back({.message = "a\x1b[2J\n::error::b\xff", .program = "program0"});
  EXPECT_THAT(text_of(report, {}), HasSubstr("  a\\x1b[2J\\x0a::error::b\\xff\n"));
  EXPECT_EQ((Result{0, json_of(report)}.at("/findings/0/message")),
            "a\x1b[2J\n::error::b\xEF\xBF\xBD");
}

TEST(Commands, ReportTheErrorOfTheFirstInputWhateverTheThreadsDo) {
  const auto read = [](size_t index) {
    if (index >= 3) throw input_error(std::to_string(index));
  };
  EXPECT_EQ(error_of([&] { for_each_index(50, read); }), "3");
}

}  // namespace
}  // namespace samegrind
