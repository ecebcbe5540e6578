#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/digest.h"
#include "base/escape.h"
#include "base/lists.h"
#include "report/formats.h"
#include "report/json_text.h"
#include "report/overview.h"

namespace samegrind {
namespace {

/// GitHub keeps no more.
constexpr size_t most_results = 5000;

Json location_of(const SourceLine& place) {
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", url_text(place.file)}, {"uriBaseId", "%SRCROOT%"}}},
            {"region", {{"startLine", std::max<uint64_t>(place.line, 1)}}}}}};
}

/// It survives other lines, counts, settings and checkouts, so that one fault stays one alert.
std::string identity_of(const Finding& finding, const Workspace& workspace) {
  Hasher hasher;
  hasher.add(name_of(finding.check));
  hasher.add(
      finding.program.empty()
          ? workspace.relative(finding.profile).value_or(std::string(file_name(finding.profile)))
          : finding.program);
  hasher.add(finding.place.function);
  const std::string total = finding.metric + std::string(own_measurement(finding));
  if (!total.empty()) hasher.add(total);
  if (finding.check == Check::setting) hasher.add(finding.setting);
  // Counts, commits and paths differ from one job to the next.
  Strings words = split(finding.place.function.empty() ? finding.message : "", " ");
  std::erase_if(words, [](const std::string& word) {
    return word.find_first_of("0123456789/") != std::string::npos;
  });
  hasher.add(join(words, " "));
  return to_hex(hasher.finish(), 24);
}

Json result_of(const Issue& issue, const Surroundings& surroundings) {
  const Finding& finding = *issue.finding;
  const Workspace& workspace = surroundings.workspace;
  Strings lines = issue.lines();
  lines.insert(lines.begin() + 1, issue.title());
  // SARIF reads `[text](target)` as a link.
  Json result = {{"ruleId", name_of(finding.check)},
                 {"level", finding.level == Level::error ? "error" : "warning"},
                 {"message", {{"text", replace_all(join(lines, "\n"), "](", "] (")}}}};
  // GitHub refuses a result without a place.
  std::optional<SourceLine> place = workspace.place_of(finding);
  if (!place && !surroundings.suite.empty())
    place = {workspace.relative(surroundings.suite)
                 .value_or(std::string(file_name(surroundings.suite)))};
  if (!place) {
    const std::string& subject = finding.program.empty() ? finding.profile : finding.program;
    place = {
        workspace.relative(subject).value_or(subject.empty() ? "samegrind"
                                                             : std::string(file_name(subject))),
        finding.program.empty() && !finding.profile_lines.empty() ? finding.profile_lines[0] : 0};
  }
  Json location = location_of(*place);
  if (!finding.place.function.empty())
    location["logicalLocations"].push_back(
        {{"name", finding.place.function}, {"kind", "function"}});
  result["locations"].push_back(location);
  const std::optional<std::string> golden = workspace.relative(finding.golden.file);
  if (golden && *golden != place->file)
    result["relatedLocations"].push_back(location_of({*golden, finding.golden.line}));

  result["occurrenceCount"] = issue.findings.size();
  return result;
}

}  // namespace

std::string sarif_of(const Report& report, const Surroundings& surroundings) {
  std::vector<Issue> issues = issues_of(report.findings);
  // Code scanning ignores SARIF's `suppressions`, and would open an alert.
  std::erase_if(issues, [](const Issue& issue) { return issue.finding->level == Level::waived; });
  Json results = Json::array();
  std::map<std::string, size_t> seen;
  for (const Issue& issue : first_few(issues, most_results)) {
    Json result = result_of(issue, surroundings);
    const std::string identity = identity_of(*issue.finding, surroundings.workspace);
    const std::string fingerprint = fmt::format("{}:{}", identity, ++seen[identity]);
    // Code scanning reads only the second. Left to itself it hashes the text at the location, so an
    // edit nearby would open a new alert, and all faults that point at the suite would share one.
    result["partialFingerprints"] = {{"samegrind/v1", fingerprint},
                                     {"primaryLocationLineHash", identity + ":1"}};
    results.push_back(std::move(result));
  }
  Json rules = Json::array();
  for (const Check check : all_checks())
    rules.push_back(
        {{"id", name_of(check)}, {"shortDescription", {{"text", description_of(check)}}}});
  Json invocation = {{"executionSuccessful", report.complete}};
  if (issues.size() > most_results) {
    const std::string text = fmt::format("{} more results are left out; the JSON report has them.",
                                         issues.size() - most_results);
    invocation["toolExecutionNotifications"].push_back({{"message", {{"text", text}}}});
  }
  Json run = {
      {"tool",
       {{"driver", {{"name", "samegrind"}, {"version", SAMEGRIND_VERSION}, {"rules", rules}}}}},
      {"invocations", Json::array({invocation})},
      {"results", results}};
  for (const TotalRow& row :
       report.matrix ? total_rows(*report.matrix, false) : std::vector<TotalRow>())
    run["properties"]["totals"].push_back(line_of(row));
  return text_of(Json{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", Json::array({run})}});
}

}  // namespace samegrind
