// What a change edits, how much of that ran, and the way from a blamed line to its edit.
#include "judge/edited_lines.h"

#include <fmt/format.h>

#include "base/lists.h"
#include "judge/difference/growth.h"
#include "report/difference_text.h"
#include "report/overview.h"
#include "report/text.h"
#include "runs/trees/source_edits.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

/// The names that an edit of one file gives another meaning, each with the line of its edit.
Strings redefined_by(const std::string& before, const std::string& from, const std::string& to) {
  SourceEdits edits;
  add_edits("a.h", before, replace_all(before, from, to), edits);
  return strings_of(edits.definitions, [](const auto& entry) {
    return fmt::format("{}:{}", entry.first, entry.second.source.line);
  });
}

TEST(SourceEdits, AreTheNewLinesButNotIndentationOrEmptyLines) {
  SourceEdits edits;
  add_edits("a.c", "a\nb\nc\ngone\nd\n", "new\n  a\n\nB\nc\nd\n", edits);
  add_edits("deleted.c", "a\n", "", edits);
  EXPECT_EQ(edits.lines, (decltype(edits.lines){{"a.c", {1, 4}}}));
}

TEST(SourceEdits, KnowTheConstantsOfEachLanguage) {
  for (const char* line :
       {"#define size 10", "#  define size(x) (10 * x)", "static const int size = 10;",
        "int size[10] = {};", "  static constexpr std::size_t size = 10;",
        "pub(crate) const size: usize = 10;", "const size = 10", "var size int = 10"})
    EXPECT_THAT(redefined_by(line, "10", "20"), ElementsAre("size:1")) << line;
  EXPECT_THAT(redefined_by("enum {\n  SIZE = 10,\n};", "10", "20"), ElementsAre("SIZE:2"));
  EXPECT_THAT(redefined_by("#define F(x) \\\n  g(x, 10)", "10", "20"), ElementsAre("F:2"));
  EXPECT_THAT(redefined_by("#define A 10\n#define B (A * 2)", "10", "20"),
              ElementsAre("A:1", "B:1"));
}

TEST(SourceEdits, TakeNoLocalVariableOrCommentForAConstant) {
  EXPECT_THAT(redefined_by("void f(int a = 1) {\n  int n = 10;\n}", "10", "20"), IsEmpty());
  EXPECT_THAT(redefined_by("// size = 10\n", "10", "20"), IsEmpty());
  EXPECT_THAT(redefined_by("/*\n * so N = 10\n */\n", "10", "20"), IsEmpty());
  EXPECT_THAT(redefined_by("  while 0 <= 10 {\n", "10", "20"), IsEmpty());
}

TEST(EditedLines, OfShardsAddUpInAnyOrder) {
  const EditedLines one{{{"a.c", 1}}, {{"a.c", 2}, {"a.c", 3}}, {"b.c", "c.c"}};
  const EditedLines other{{{"a.c", 2}}, {{"a.c", 1}, {"b.c", 7}}, {"c.c"}};
  for (const auto& [first, second] : {std::pair(one, other), {other, one}}) {
    std::optional<EditedLines> all;
    for (const auto& shard : {std::optional(first), {}, {second}}) add_shard(shard, all);
    const EditedLines sum = all.value_or(EditedLines{});
    EXPECT_THAT(sum.ran, ElementsAre(SourceLine{"a.c", 1}, SourceLine{"a.c", 2}));
    EXPECT_THAT(sum.missed, ElementsAre(SourceLine{"a.c", 3}, SourceLine{"b.c", 7}));
    EXPECT_THAT(sum.absent_files, ElementsAre("c.c"));
  }
}

Report report_covering(EditedLines lines) {
  return {.matrix = Matrix{.edited_lines = std::move(lines)}};
}

TEST(EditedLines, AreListedInStretchesAndShortened) {
  const Report report = report_covering(
      {{{"a.c", 1}},
       {{"a.c", 4}, {"a.c", 5}, {"a.c", 6}, {"a.c", 9}, {"b.c", 10}, {"c.c", 1}, {"d.c", 1}}});
  EXPECT_THAT(reach_of(report, 2).lines,
              ElementsAre("Covered: 1 of 8 edited lines with machine code ran",
                          "did not run: a.c:4-6 and 9", "did not run: b.c:10",
                          "and lines of 2 more files"));
}

TEST(EditedLines, ThatNothingReachesComeFirstOnlyIfThatIsCertain) {
  Report report = report_covering({.missed = {{"a.c", 4}}});
  EXPECT_THAT(text_of(report, {}), testing::StartsWith("No measurement reaches this change"));
  report.findings.push_back({.growth = Growth{}});
  EXPECT_FALSE(reach_of(report, 5).is_none);
  EXPECT_TRUE(reach_of(report_covering({.absent_files = {"a.c"}}), 5).is_none);
  EXPECT_FALSE(reach_of(report_covering({{}, {}, {"a.c"}, {"liba.so"}}), 5).is_none);
  EXPECT_FALSE(reach_of(report_covering({}), 5).is_none);
}

/// `main` calls `size` and then `work`. Each has one line, in a file of its own name.
Breakdown work_of_size(uint64_t cost, const std::string& text_of_size, uint64_t bytes_of_work) {
  const auto at = [](const std::string& name) { return std::vector{StackFrame{name, {name, 1}}}; };
  return {
      .metrics = {"instructions"},
      .parties = {{{cost + 1}, {0}, {0}}},
      .functions = {{"main",
                     {1,
                      {{at("main"), "size", true, 1, {1}}, {at("main"), "work", true, 1, {cost}}}}},
                    {"size", {1, {{at("size"), "", false, 0, {1}}}}},
                    {"work", {1, {{at("work"), "", false, 0, {cost}}}, bytes_of_work}}},
      .sources = {{"main", "aaaaaa"}, {"size", text_of_size}, {"work", "aaaaaa"}}};
}

Strings causes_after(const Breakdown& after, const SourceEdits& edits = {}) {
  const Breakdown before = work_of_size(100, "aaaaaa", 40);
  Growth growth{"instructions", {101, 201}};
  explain_growth(growth, &before, after, &edits);
  return causes_of(growth.grown_lines.at(0));
}

TEST(EditedLine, HasTheEarlierCostOfTheLineThatRanInItsPlace) {
  const auto loop_at = [](uint64_t line, uint64_t cost, const std::string& text) {
    const auto at = [](uint64_t number) { return std::vector{StackFrame{"f", {"a.c", number}}}; };
    return Breakdown{
        .metrics = {"instructions"},
        .parties = {{{cost + 7}, {0}, {0}}},
        .functions = {{"f",
                       {1, {{at(line), "", false, 0, {cost}}, {at(line + 1), "", false, 0, {7}}}}}},
        .sources = {{"a.c", text}}};
  };
  const Breakdown before = loop_at(1, 100, "aaaaaabbbbbb");
  Growth growth{"instructions", {107, 307}};
  explain_growth(growth, &before, loop_at(2, 300, "ccccccddddddeeeeee"), nullptr);
  Strings rows;
  for (const LineDifference& line : growth.grown_lines.at(0).lines_around)
    rows.push_back(std::to_string(line.place.source.line) + ": " + with_commas(line.cost.before));
  EXPECT_THAT(rows, ElementsAre("2: 100", "3: 7"));
}

TEST(UneditedLine, LeadsToAFunctionThatItsCallerCalls) {
  EXPECT_THAT(causes_after(work_of_size(200, "bbbbbb", 40)),
              ElementsAre(HasSubstr("the nearest edit is in size (size:1)")));
}

TEST(UneditedLine, BlamesTheCompilerOnlyIfItNamesNoEditedConstant) {
  EXPECT_THAT(causes_after(work_of_size(200, "bbbbbb", 48)),
              ElementsAre(HasSubstr("other machine code of it (40 -> 48 bytes)")));
  EXPECT_THAT(causes_after(work_of_size(200, "aaaaaa", 48),
                           {.uses = {{{"work", 1}, {"ROUNDS", {"a.h", 3}}}}}),
              ElementsAre(HasSubstr("the nearest edit is in ROUNDS (a.h:3)")));
  EXPECT_THAT(causes_after(work_of_size(200, "aaaaaa", 0)), IsEmpty());
}

}  // namespace
}  // namespace samegrind
