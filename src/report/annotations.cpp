#include <fmt/format.h>

#include "base/escape.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "report/formats.h"
#include "report/overview.h"

namespace samegrind {
namespace {

/// The runner shows no more for each severity of a step, nor longer ones.
constexpr size_t most_annotations = 10;
constexpr size_t longest_message = 4096;

std::string as_message(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "%", "%25"), "\r", "%0D"), "\n", "%0A");
}

std::string as_property(std::string_view text) {
  return replace_all(replace_all(as_message(text), ":", "%3A"), ",", "%2C");
}

std::string annotation_of(const Issue& issue, std::string_view severity, const Workspace& workspace,
                          const std::string& patch) {
  std::string properties;
  const std::optional<SourceLine> place = workspace.place_of(*issue.finding);
  if (place && harmless_line(place->file) == place->file) {
    properties = "file=" + as_property(place->file) + ",";
    if (place->line != 0) properties += fmt::format("line={},", place->line);
  }
  std::string message;
  Strings lines = issue.lines();
  if ((issue.finding->check == Check::golden || !issue.finding->golden.file.empty()) &&
      issue.finding->level != Level::waived && !patch.empty())
    lines.push_back("Or apply " + patch + " from this run's results.");
  for (const std::string& line : lines) {
    const std::string more = as_message(message.empty() ? line : "\n" + line);
    if (message.size() + more.size() <= longest_message) message += more;
  }
  return fmt::format("::{} {}title={}::{}\n", severity, properties,
                     as_property("samegrind " + issue.title()), message);
}

}  // namespace

std::string annotations_of(const Report& report, const Workspace& workspace) {
  const std::vector<Issue> issues = issues_of(report.findings);
  std::string text;
  for (const auto& [level, severity] :
       {std::pair(Level::error, "error"), {Level::warning, "warning"}, {Level::waived, "notice"}}) {
    std::vector<const Issue*> shown;
    size_t routine = 0;
    for (const Issue& issue : issues) {
      if (issue.finding->level != level || report.only_counts(*issue.finding)) continue;
      // A pull request's author can do nothing about these, so they stay off the lines.
      if (level != Level::error && judges_profiler(issue.finding->check)) {
        routine += issue.findings.size();
      } else {
        shown.push_back(&issue);
      }
    }
    const size_t room = most_annotations - (routine > 0 || shown.size() > most_annotations ? 1 : 0);
    size_t left_out = 0;
    for (const Issue* issue : first_few(shown, room))
      text += annotation_of(*issue, severity, workspace, report.patch);
    for (size_t i = room; i < shown.size(); ++i) left_out += shown[i]->findings.size();
    Strings rest;
    if (left_out > 0) rest.push_back(count_of(left_out, "more finding"));
    if (routine > 0)
      rest.push_back(count_of(routine, level == Level::waived ? "waived fault" : "fault") +
                     " of the profiler");
    if (!rest.empty())
      text += fmt::format("::{} title=samegrind::The report lists {}.\n", severity, list_of(rest));
  }
  return text;
}

}  // namespace samegrind
