#include "checks/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/phrases.h"
#include "model/function_names.h"
#include "profile/difference.h"

namespace samegrind {
namespace {

constexpr size_t most_functions = 4;
constexpr size_t most_lines = 3;

struct LineChange {
  Origin origin;
  Change cost;
};

/// The changed addresses, summed by source line, in the order of the code.
std::vector<LineChange> changed_lines(const FunctionDifference& difference, const Locator& locate) {
  std::vector<LineChange> lines;
  std::map<SourceLine, size_t> positions;
  for (const auto& [site, change] : difference.sites) {
    std::optional<Origin> origin;
    if (locate && site.address != 0) origin = locate(difference.function.object, site.address);
    if (!origin && site.line != 0) {
      origin = Origin{{std::string(site.file), site.line}, std::string(site.inlined)};
    }
    if (!origin) continue;
    const size_t at = positions.try_emplace(origin->source, lines.size()).first->second;
    if (at == lines.size()) lines.push_back({*origin});
    lines[at].cost.before += change.before;
    lines[at].cost.after += change.after;
  }
  return lines;
}

std::string headline(const FunctionDifference& difference, bool own) {
  Strings parts;
  if (!difference.event.empty()) {
    const std::string_view unit = difference.event == "Ir" ? "instructions" : difference.event;
    parts.push_back(difference.self.changed()
                        ? fmt::format("{} {}", describe(difference.self), unit)
                        : fmt::format("as many {}, on another path", unit));
  }
  if (difference.called.changed())
    parts.push_back("called " + describe(difference.called) + " times");
  if (parts.empty())
    parts.emplace_back(difference.calls.empty() ? "ran in only one" : "other calls");
  const std::string object = own && !is_unnamed(difference.function.name)
                                 ? ""
                                 : fmt::format(" ({})", file_name(difference.function.object));
  return fmt::format("{}{}: {}", difference.function.name, object, join(parts, ", "));
}

void add_function(const FunctionDifference& difference, bool own, const Locator& locate,
                  Finding& finding) {
  finding.details.push_back(headline(difference, own));
  std::vector<LineChange> lines = changed_lines(difference, locate);
  // Lines whose addresses changed only among themselves say the least.
  std::stable_partition(lines.begin(), lines.end(), [](auto& line) { return line.cost.changed(); });
  if (finding.function.empty()) {
    finding.function = difference.function.name;
    finding.own = own;
    if (!lines.empty()) finding.source = lines[0].origin.source;
  }
  for (size_t i = 0; i < std::min(lines.size(), most_lines); ++i) {
    const Origin& origin = lines[i].origin;
    finding.details.push_back(fmt::format("  {}:{}{}{}: {}", origin.source.file, origin.source.line,
                                          origin.inlined.empty() ? "" : " in inlined ",
                                          origin.inlined, describe(lines[i].cost)));
  }
  if (lines.size() > most_lines) {
    finding.details.push_back("  and " + count_of(lines.size() - most_lines, "more line"));
  }
  for (size_t i = 0; lines.empty() && i < std::min(difference.calls.size(), most_lines); ++i) {
    const auto& [callee, change] = difference.calls[i];
    finding.details.push_back(fmt::format("  calls {}: {}", callee.name, describe(change)));
  }
}

/// The part of a long line around where it differs.
std::string_view around(std::string_view line, size_t column) {
  constexpr size_t context = 50;
  return line.substr(std::min(column - std::min(column, context), line.size()), 2 * context);
}

}  // namespace

Finding explain_profiles(const Observation& a, const Observation& b, Scope scope,
                         const Evidence& evidence) {
  const ObjectFilter is_own = [&](std::string_view o) { return a.is_own(o) || b.is_own(o); };
  const auto tally = [&](const std::vector<Profile>& profiles) {
    if (scope != Scope::process) {
      return restricted_to(tally_of(profiles, TallyEvents::instructions, is_own), is_own);
    }
    return tally_of(profiles, TallyEvents::all, [](std::string_view) { return true; });
  };
  const std::vector<Profile> profiles_a = evidence.profiles(a);
  const std::vector<Profile> profiles_b = evidence.profiles(b);
  const Tally before = tally(profiles_a);
  const Tally after = tally(profiles_b);
  const std::vector<FunctionDifference> found =
      differences(before, after, {.costs = scope != Scope::own_calls}, is_own);

  Finding finding;
  for (size_t i = 0; i < std::min(found.size(), most_functions); ++i) {
    add_function(found[i], is_own(found[i].function.object), evidence.locate, finding);
  }
  if (found.size() > most_functions) {
    finding.details.push_back("and " + count_of(found.size() - most_functions, "more function"));
  }
  if (found.empty()) {
    finding.details.emplace_back(
        "Each function costs the same; what differs is inclusive costs, jumps, or how the costs "
        "divide among callers, dumps and processes.");
  }
  return finding;
}

Strings explain_printed(const Observation& a, const Observation& b, Stream stream,
                        const Evidence& evidence) {
  return first_difference(evidence.printed(a, stream), evidence.printed(b, stream));
}

Strings first_difference(const std::string& first, const std::string& second) {
  if (first == second) {
    return {fmt::format("They differ after the first {} MiB, which is all that is kept.",
                        first.size() >> 20U)};
  }
  const auto differing =
      std::mismatch(first.begin(), first.end(), second.begin(), second.end()).first;
  const std::string_view equal(first.begin(), differing);
  const size_t line_start = equal.rfind('\n') + 1;
  const auto shown = [&](std::string_view text) {
    if (line_start == text.size()) return std::string_view("(no such line)");
    text.remove_prefix(line_start);
    return around(text.substr(0, text.find('\n')), equal.size() - line_start);
  };
  return {fmt::format("line {}:", std::count(equal.begin(), equal.end(), '\n') + 1),
          fmt::format("- {}", shown(first)), fmt::format("+ {}", shown(second))};
}

}  // namespace samegrind
