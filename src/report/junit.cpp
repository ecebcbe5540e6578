#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/escape.h"
#include "report/formats.h"
#include "report/overview.h"

namespace samegrind {
namespace {

struct TestCase {
  std::string group;
  std::string name;
  std::vector<const Finding*> findings;
  bool finished = true;
  std::string totals;
  bool skipped = false;
};

struct CellCases {
  /// In the order of the plan.
  std::vector<TestCase> cases;
  /// By measurement.
  std::map<std::string, size_t> indexes;
  std::map<std::string, unsigned> runs;

  TestCase& of(const std::string& measurement) {
    const auto [it, is_new] = indexes.try_emplace(measurement, cases.size());
    return is_new ? cases.emplace_back(TestCase{.name = measurement}) : cases[it->second];
  }
};

using CasesByCell = std::map<std::pair<std::string, std::string>, CellCases>;

/// A row for each case, region and named dump. A program has one of its own if it has none of
/// those, or for what is found of it as a whole.
CasesByCell cases_by_cell(const Matrix& matrix, const Findings& findings, bool is_complete) {
  CasesByCell cells;
  for (const Sample& run : matrix.runs) {
    CellCases& cell = cells[{run.program, run.setting}];
    ++cell.runs[run.case_id.name];
    if (run.costs.empty() || !run.case_id.name.empty())
      cell.of(run.case_id.name).skipped = run.is_skipped();
    for (const MeasuredCost& cost : run.costs) cell.of(cost.name);
  }
  // Otherwise what has not run belongs to another shard.
  for (const std::string& program : is_complete ? Strings() : matrix.programs) {
    for (const SettingSummary& summary : matrix.settings) {
      if (matrix.runs_in_cell(program, summary.setting.name) == 0) continue;
      CellCases& cell = cells[{program, summary.setting.name}];
      for (const std::string& name : matrix.cases_of_program(program)) {
        if (cell.runs[name] < matrix.repeats) cell.of(name).finished = false;
      }
    }
  }
  for (const TotalRow& row : total_rows(matrix, true))
    cells[{row.total->program, row.total->setting}].of(row.total->name).totals +=
        markup_text(line_of(row)) + "\n";
  for (const auto& [key, cell] : cells_of(matrix, findings)) {
    if (!cells.contains(key)) continue;
    CellCases& known = cells[key];
    for (const Finding* finding : cell.findings) {
      // A routine warning is worth no row.
      const bool is_routine = finding->measurement.empty() && finding->level != Level::error;
      (is_routine ? known.cases.at(0) : known.of(finding->measurement)).findings.push_back(finding);
    }
  }
  return cells;
}

std::vector<TestCase> cases_of(const Report& report) {
  std::vector<TestCase> cases;
  if (!report.matrix) {
    std::map<std::string_view, std::vector<const Finding*>> by_profile;
    for (const Finding& finding : report.findings) by_profile[finding.profile].push_back(&finding);
    for (const ProfileSummary& profile : report.profiles)
      cases.push_back({"check", profile.path, by_profile[profile.path]});
    return cases;
  }
  const Matrix& matrix = *report.matrix;
  CasesByCell cells = cases_by_cell(matrix, report.findings, report.complete);
  for (const std::string& program : matrix.programs) {
    for (const SettingSummary& summary : matrix.settings) {
      for (TestCase& each : cells[{program, summary.setting.name}].cases) {
        each.group = program;
        each.name = case_label(program, each.name) + " / " + summary.setting.name;
        cases.push_back(std::move(each));
      }
    }
  }
  return cases;
}

std::string case_text(const std::vector<const Finding*>& findings, bool errors, size_t most_bytes) {
  std::string text;
  for (const Finding* finding : findings) {
    if ((finding->level == Level::error) != errors) continue;
    Strings lines = Issue{finding}.lines();
    lines[0] = fmt::format("{} {}: {}", name_of(finding->level), name_of(finding->check), lines[0]);
    for (const std::string& line : lines) {
      if (text.size() > most_bytes) return text + "The JSON report has more.\n";
      text += markup_text(line) + "\n";
    }
  }
  return text;
}

}  // namespace

std::string junit_of(const Report& report) {
  const std::vector<TestCase> cases = cases_of(report);
  // GitLab drops a file of more than 30 MB, and any case whose name it has seen.
  const size_t room = std::min<size_t>(32'000, 8'000'000 / std::max<size_t>(cases.size(), 1));
  std::set<std::string> names;
  size_t failures = 0;
  size_t errors = 0;
  size_t skipped = 0;
  std::string body;
  for (const TestCase& each : cases) {
    std::string name = markup_text(each.name);
    for (size_t n = 2; !names.insert(name).second; ++n)
      name = fmt::format("{} ({})", markup_text(each.name), n);
    body +=
        fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n", markup_text(each.group), name);
    const auto failed = std::ranges::find(each.findings, Level::error, &Finding::level);
    if (failed != each.findings.end()) {
      ++failures;
      body += fmt::format("      <failure type=\"{}\" message=\"{}\">{}</failure>\n",
                          name_of((*failed)->check), markup_text(Issue{*failed}.lines()[0]),
                          case_text(each.findings, true, room));
    } else if (!each.finished) {
      ++errors;
      body += "      <error type=\"incomplete\" message=\"The run was interrupted.\"/>\n";
    } else if (each.skipped) {
      ++skipped;
      body += "      <skipped/>\n";
    }
    if (const std::string rest = each.totals + case_text(each.findings, false, room); !rest.empty())
      body += fmt::format("      <system-out>{}</system-out>\n", rest);
    body += "    </testcase>\n";
  }
  const std::string counts = fmt::format(R"(name="samegrind" tests="{}" failures="{}" errors="{}")",
                                         cases.size(), failures, errors);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} "
      "skipped=\"{2}\">\n{1}  </testsuite>\n</testsuites>\n",
      counts, body, skipped);
}

}  // namespace samegrind
