#include "judge/golden/snapshot_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/keys.h"
#include "base/phrases.h"
#include "judge/golden/golden.h"

namespace samegrind {
namespace {

void add_lines(char mark, const Strings& lines, Strings& diff) {
  for (const std::string& line : lines) diff.push_back(fmt::format("{} {}", mark, line));
}

/// The diff of a function that both snapshots have.
class FunctionDiff {
 public:
  FunctionDiff(const GoldenFunction& recorded, const GoldenFunction& now,
               const SnapshotRules& rules) {
    if (rules.level >= GoldenLevel::cost) compare_costs(recorded.cost, now.cost, rules.tolerance);
    compare_calls(recorded, now);
    compare_inlines(recorded.inlines, now.inlines);
  }

  Strings lines;
  /// Each continues a sentence that begins with the function's name.
  Strings changes;
  /// Whether there is a change that no thread schedule could cause.
  bool certain = false;

 private:
  void compare_costs(std::optional<uint64_t> before, std::optional<uint64_t> after,
                     const Tolerance& tolerance) {
    if (before == after || (before && after && tolerance.allows({*before, *after}))) return;
    if (before) add_lines('-', {golden_cost_line(*before)}, lines);
    if (after) add_lines('+', {golden_cost_line(*after)}, lines);
    if (before && after) {
      changes.push_back(fmt::format("costs {} instructions, not {} ({})", with_commas(*after),
                                    with_commas(*before), percent_change(*before, *after)));
    } else {
      changes.emplace_back(after ? "has no recorded cost"
                                 : "has a recorded cost but now runs with threads");
    }
    certain = true;
  }

  void compare_calls(const GoldenFunction& recorded, const GoldenFunction& now) {
    if (recorded.calls == now.calls) return;
    for (const std::string& callee : keys_of_both(recorded.calls, now.calls)) {
      const auto* before = find_value(recorded.calls, callee);
      const auto* after = find_value(now.calls, callee);
      if (before != nullptr && after != nullptr && *before == *after) continue;
      if (before != nullptr) add_lines('-', {golden_call_line(callee, *before)}, lines);
      if (after != nullptr) add_lines('+', {golden_call_line(callee, *after)}, lines);
      certain = certain || (before != nullptr && after != nullptr);
    }
    changes.emplace_back("makes other calls");
  }

  void compare_inlines(const std::set<Strings>& before, const std::set<Strings>& after) {
    if (before == after) return;
    std::set<Strings> changed;
    std::set_symmetric_difference(before.begin(), before.end(), after.begin(), after.end(),
                                  std::inserter(changed, changed.end()));
    std::set<Strings> with_parents;
    for (Strings path : changed) {
      for (; !path.empty(); path.pop_back()) with_parents.insert(path);
    }
    for (const Strings& path : with_parents) {
      const char side = before.contains(path) ? '-' : '+';
      add_lines(changed.contains(path) ? side : ' ', {golden_inline_line(path)}, lines);
    }
    changes.emplace_back("inlines other functions");
    certain = true;
  }
};

std::optional<Finding> compare_function(const std::string& name, const GoldenFunction* recorded,
                                        const GoldenFunction* now, const SnapshotRules& rules) {
  Finding finding{.advisory = rules.follows_schedule, .place = {{name}}, .own = true};
  if (now == nullptr) {
    finding.message = name + " is in the golden file, but no longer runs as a function of its own.";
    add_lines('-', golden_lines(name, *recorded), finding.details);
  } else if (recorded == nullptr) {
    finding.message = name + " runs, but is not in the golden file.";
    add_lines('+', golden_lines(name, *now), finding.details);
  } else {
    const FunctionDiff diff(*recorded, *now, rules);
    if (diff.lines.empty()) return std::nullopt;
    finding.message = fmt::format("{} {}.", name, list_of(diff.changes));
    finding.details = {"  function: " + name};
    finding.details.insert(finding.details.end(), diff.lines.begin(), diff.lines.end());
    finding.advisory = rules.follows_schedule && !diff.certain;
  }
  return finding;
}

std::optional<Finding> compare_libraries(const Snapshot& recorded, const Snapshot& now,
                                         const Tolerance& tolerance) {
  Finding finding{.message = "Library functions cost more or less than recorded."};
  for (const std::string& name : keys_of_both(recorded.library, now.library)) {
    const uint64_t* before = find_value(recorded.library, name);
    const uint64_t* after = find_value(now.library, name);
    const Change cost{before != nullptr ? *before : 0, after != nullptr ? *after : 0};
    if (tolerance.allows(cost)) continue;
    if (before != nullptr) add_lines('-', {golden_library_line(name, *before)}, finding.details);
    if (after != nullptr) add_lines('+', {golden_library_line(name, *after)}, finding.details);
  }
  if (finding.details.empty()) return std::nullopt;
  return finding;
}

}  // namespace

Findings compare_snapshots(const Snapshot& recorded, const Snapshot& now,
                           const SnapshotRules& rules) {
  Findings findings;
  const auto add = [&](std::optional<Finding> finding) {
    if (!finding) return;
    finding->check = Check::golden;
    findings.push_back(std::move(*finding));
  };
  for (const std::string& name : keys_of_both(recorded.functions, now.functions)) {
    if (rules.level == GoldenLevel::shape && name == system_headers_entry) continue;
    add(compare_function(name, find_value(recorded.functions, name),
                         find_value(now.functions, name), rules));
  }
  if (rules.level == GoldenLevel::process) add(compare_libraries(recorded, now, rules.tolerance));
  return findings;
}

}  // namespace samegrind
