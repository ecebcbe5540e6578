#include <fmt/format.h>

#include <array>
#include <map>
#include <set>

#include "base/escape.h"
#include "base/files.h"
#include "base/phrases.h"
#include "report/difference_text.h"
#include "report/overview.h"
#include "report/text.h"

namespace samegrind {
namespace {

std::string_view words_for(Sameness sameness) {
  constexpr std::array<std::string_view, 5> words = {"byte-identical", "equal in content only",
                                                     "equal in own calls (threads)",
                                                     "not comparable (flaky)", "different"};
  return words.at(static_cast<size_t>(sameness));
}

/// One cell a program, for the first few programs.
void write_differences(const Comparison& comparison, const std::string& folder, Page& page) {
  constexpr size_t most = 2;
  std::set<std::string> shown;
  for (const CellComparison& cell : comparison.cells) {
    if (cell.sameness != Sameness::different || shown.size() == most ||
        !shown.insert(cell.program).second)
      continue;
    page.line({{"DIFFERENT", Colour::red},
               {fmt::format(" {}, {}: own code {}", cell.program, cell.setting,
                            cell.own_code_differs ? "differs too" : "costs the same")}});
    for (const std::string& detail : details_of(cell)) page.line("  " + shortened(detail));
    page.line("  See all: " + shell_words({"samegrind", "diff", join_path(folder, cell.profiles[0]),
                                           join_path(folder, cell.profiles[1])}));
    page.gap();
  }
}

void write_programs(const Comparison& comparison, Page& page) {
  std::vector<Row> rows = {{{"program"}, {"split functions"}, {"profiles, by setting"}}};
  for (auto cell = comparison.cells.begin(); cell != comparison.cells.end();) {
    const std::string& program = cell->program;
    std::map<Sameness, size_t> counts;
    std::array<uint64_t, 2> splits{};
    for (; cell != comparison.cells.end() && cell->program == program; ++cell) {
      ++counts[cell->sameness];
      splits = {splits[0] + cell->splits[0], splits[1] + cell->splits[1]};
    }
    Strings kinds;
    for (const auto& [sameness, count] : counts)
      kinds.push_back(fmt::format("{} {}", count, words_for(sameness)));
    const bool counted =
        !counts.contains(Sameness::unstable) && !counts.contains(Sameness::equal_calls);
    rows.push_back({{program},
                    {counted ? fmt::format("{} -> {}", splits[0], splits[1]) : "-"},
                    {join(kinds, ", ")}});
  }
  if (rows.size() > 1) page.table(rows);
}

std::string describe(const TimeRatio& time) {
  const char* verdict = time.high < 1  ? "head is faster"
                        : time.low > 1 ? "head is slower"
                                       : "no difference is shown";
  return fmt::format("time: head / base = {:.3f} (95%: {:.3f} to {:.3f}; {} of {:.1f} s): {}",
                     time.ratio, time.low, time.high, count_of(time.rounds, "round"),
                     time.seconds[0], verdict);
}

}  // namespace

std::string text_of(const Comparison& comparison, const TextOptions& options) {
  Page page(options.colour);
  if (!comparison.shared_tool.empty()) {
    page.line({{"WARN", Colour::yellow},
               {" base and head load one and the same tool binary: " + comparison.shared_tool}});
    page.line(
        "  A copied installation still loads the original's. Install each build with a --prefix of "
        "its own.");
    page.gap();
  }
  write_findings(comparison.findings, options.results_folder, page);
  write_differences(comparison, options.results_folder, page);
  page.table({{{"base"}, {comparison.versions[0]}, {comparison.paths[0]}},
              {{"head"}, {comparison.versions[1]}, {comparison.paths[1]}}});
  page.gap();
  write_programs(comparison, page);
  page.gap();
  if (comparison.time) page.line(describe(*comparison.time));
  for (const std::string& notice : comparison.notices) page.note(notice);
  const auto [before, after] = comparison.splits();
  page.line({verdict_word(comparison.verdict(), "SAME",
                          has_error(comparison.findings) ? "FAIL" : "DIFFERENT"),
             {comparison.sameness() == Sameness::unstable
                  ? "  nothing could be compared"
                  : fmt::format("  profiles are {}; split functions: {} -> {}",
                                words_for(comparison.sameness()), before, after)}});
  return page.text();
}

}  // namespace samegrind
