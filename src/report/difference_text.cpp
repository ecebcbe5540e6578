#include "report/difference_text.h"

#include <fmt/format.h>

#include "base/lists.h"
#include "base/phrases.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

constexpr size_t most_functions = 4;
constexpr size_t most_lines = 3;

std::string headline_of(const FunctionDifference& found) {
  Strings parts;
  if (found.library_call) {
    parts.emplace_back("does the same work, but its call into a library does not");
  } else if (!found.event.empty()) {
    const std::string unit = found.event == "Ir" ? "instructions" : found.event;
    parts.push_back(found.self.changed() ? fmt::format("{} {}", describe(found.self), unit)
                                         : fmt::format("as many {}, on another path", unit));
  }
  if (found.called.changed()) parts.push_back("called " + describe(found.called) + " times");
  if (parts.empty())
    parts.emplace_back(found.in_before == found.in_after ? "other calls" : "ran in only one");
  const FunctionName& function = found.function;
  const std::string object = found.own && !is_unnamed(function.name)
                                 ? ""
                                 : fmt::format(" ({})", file_name(function.object));
  return fmt::format("{}{}: {}", function.name, object, join(parts, ", "));
}

std::string line_text(const CodePlace& place) {
  if (place.source.line == 0) return "";
  return fmt::format("{}:{}{}{}: ", place.source.file, place.source.line,
                     place.inlined.empty() ? "" : " in inlined ", place.inlined);
}

void add_function(const FunctionDifference& found, Strings& details) {
  details.push_back(headline_of(found));
  if (const std::optional<LibraryCall>& call = found.library_call) {
    details.push_back(fmt::format("  {}{} costs {} instructions", line_text(call->line.place),
                                  call->callee, describe(call->line.cost)));
    return;
  }
  for (const LineDifference& line : first_few(found.lines, most_lines))
    details.push_back("  " + line_text(line.place) + describe(line.cost));
  if (found.lines.size() > most_lines)
    details.push_back("  and " + count_of(found.lines.size() - most_lines, "more line"));
  for (const CallDifference& call : first_few(found.calls, found.lines.empty() ? most_lines : 0))
    details.push_back(fmt::format("  calls {}: {}", call.callee.name, describe(call.count)));
}

void add_difference(const std::optional<Difference>& difference, Strings& details) {
  if (!difference) return;
  const std::vector<FunctionDifference>& functions = difference->functions;
  for (const auto& function : first_few(functions, most_functions)) add_function(function, details);
  if (functions.size() > most_functions)
    details.push_back("and " + count_of(functions.size() - most_functions, "more function"));
  if (functions.empty()) {
    details.emplace_back(
        "Each function costs the same; what differs is inclusive costs, jumps, or how the costs "
        "divide among callers, dumps and processes.");
  }
}

}  // namespace

std::string describe(const Change& change) {
  return with_commas(change.before) + " -> " + with_commas(change.after);
}

Strings details_of(const Finding& finding) {
  Strings details = finding.growth ? details_of(*finding.growth) : Strings();
  details += finding.details;
  add_difference(finding.difference, details);
  return details;
}

Strings details_of(const CellComparison& cell) {
  Strings details;
  add_difference(cell.difference, details);
  return details + cell.printed;
}

}  // namespace samegrind
