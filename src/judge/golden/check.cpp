#include "judge/golden/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/keys.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

/// How much of two snapshots is compared.
struct SnapshotRules {
  GoldenLevel level = GoldenLevel::shape;
  Tolerance tolerance;
  /// Which functions run, and whom they call, may follow the thread schedule.
  bool follows_schedule = false;
};

void add_lines(char mark, const Strings& lines, Strings& diff) {
  for (const std::string& line : lines) diff.push_back(fmt::format("{} {}", mark, line));
}

/// The diff of a function that both snapshots have.
struct FunctionDiff {
  Strings lines;
  /// Each continues a sentence that begins with the function's name.
  Strings changes;
  /// Whether there is a change that no thread schedule could cause.
  bool certain = false;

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
    std::ranges::set_symmetric_difference(before, after, std::inserter(changed, changed.end()));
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

void compare_function(const std::string& name, const GoldenFunction* recorded,
                      const GoldenFunction* now, const SnapshotRules& rules, Findings& findings) {
  Finding finding{
      .check = Check::golden, .advisory = rules.follows_schedule, .place = {{name}}, .own = true};
  if (now == nullptr) {
    finding.message = name + " is in the golden file, but no longer runs as a function of its own.";
    add_lines('-', golden_lines(name, *recorded), finding.details);
  } else if (recorded == nullptr) {
    finding.message = name + " runs, but is not in the golden file.";
    add_lines('+', golden_lines(name, *now), finding.details);
  } else {
    FunctionDiff diff;
    if (rules.level >= GoldenLevel::cost)
      diff.compare_costs(recorded->cost, now->cost, rules.tolerance);
    diff.compare_calls(*recorded, *now);
    diff.compare_inlines(recorded->inlines, now->inlines);
    if (diff.lines.empty()) return;
    finding.message = fmt::format("{} {}.", name, list_of(diff.changes));
    finding.details = Strings{"  function: " + name} + diff.lines;
    finding.advisory = rules.follows_schedule && !diff.certain;
  }
  findings.push_back(std::move(finding));
}

/// One finding for each own function that differs, with a diff of its lines, and one for all the
/// library functions together.
Findings compare_snapshots(const Snapshot& recorded, const Snapshot& now,
                           const SnapshotRules& rules) {
  Findings findings;
  for (const std::string& name : keys_of_both(recorded.functions, now.functions)) {
    if (rules.level == GoldenLevel::shape && name == system_headers_entry) continue;
    compare_function(name, find_value(recorded.functions, name), find_value(now.functions, name),
                     rules, findings);
  }
  if (rules.level != GoldenLevel::process) return findings;
  Finding finding{.check = Check::golden,
                  .message = "Library functions cost more or less than recorded."};
  for (const std::string& name : keys_of_both(recorded.library, now.library)) {
    const uint64_t* before = find_value(recorded.library, name);
    const uint64_t* after = find_value(now.library, name);
    const Change cost{before != nullptr ? *before : 0, after != nullptr ? *after : 0};
    if (rules.tolerance.allows(cost)) continue;
    if (before != nullptr) add_lines('-', {golden_library_line(name, *before)}, finding.details);
    if (after != nullptr) add_lines('+', {golden_library_line(name, *after)}, finding.details);
  }
  if (!finding.details.empty()) findings.push_back(std::move(finding));
  return findings;
}

constexpr const char* update_advice =
    "The program has changed. If that is meant, run again with --update and commit the result.";

/// What can be held against a golden file that another toolchain may have recorded.
struct Comparability {
  /// The highest level that can be compared.
  GoldenLevel comparable;
  /// The facts that keep it from being higher, as lines of a diff.
  Strings differences;
};

Comparability comparability(GoldenLevel level, const Toolchain& recorded, const Toolchain& now) {
  Comparability result{level};
  for (const ToolchainChange& change : changes_between(recorded, now)) {
    const GoldenLevel still_valid = change.moves_own_costs ? GoldenLevel::shape : GoldenLevel::cost;
    if (level <= still_valid || change.follows_program) continue;
    result.comparable = std::min(result.comparable, still_valid);
    if (!change.before.empty())
      result.differences.push_back(fmt::format("- {}: {}", change.fact, change.before));
    if (!change.after.empty())
      result.differences.push_back(fmt::format("+ {}: {}", change.fact, change.after));
  }
  return result;
}

bool same_text(const Findings& a, const Findings& b) {
  return std::ranges::equal(a, b, [](const Finding& x, const Finding& y) {
    return x.message == y.message && x.details == y.details;
  });
}

bool has_never_seen(const Golden& golden, const ProgramSnapshots& measured,
                    const std::string& setting) {
  return is_among(setting, measured.optional_settings) &&
         !golden.settings.contains(section_name(setting));
}

/// A mismatch that is the same under every setting is reported once, without a setting.
Findings mismatches(const Golden& golden, const ProgramSnapshots& measured,
                    const SnapshotRules& rules) {
  std::vector<Findings> by_setting;
  for (const auto& [setting, snapshots] : measured.settings) {
    if (has_never_seen(golden, measured, setting)) continue;
    Findings& findings = by_setting.emplace_back();
    // A flaky program has several snapshots, and each may show another function.
    std::map<std::string, size_t> by_function;
    for (const Snapshot* snapshot : snapshots) {
      for (Finding& found : compare_snapshots(golden.under(setting), *snapshot, rules)) {
        const auto [known, is_new] = by_function.try_emplace(found.place.function, findings.size());
        if (is_new) {
          findings.push_back(std::move(found));
        } else if (findings[known->second].advisory && !found.advisory) {
          findings[known->second] = std::move(found);
        }
      }
    }
    for (Finding& finding : findings) finding.setting = setting;
  }
  const bool uniform =
      by_setting.size() > 1 && std::ranges::all_of(by_setting, [&](const Findings& f) {
        return same_text(f, by_setting[0]);
      });
  if (uniform) by_setting.resize(1);
  Findings all;
  for (Findings& findings : by_setting) append(all, std::move(findings));
  for (Finding& finding : all) {
    if (uniform) finding.setting.clear();
    const uint64_t* line = find_value(golden.lines, finding.place.function);
    finding.golden = {golden.path, line != nullptr ? *line : 0};
    if (const SourceLine* source = find_value(measured.declarations, finding.place.function)) {
      finding.place.source = *source;
    }
    if (golden.has_old_counts(!measured.has_children))
      finding.details.emplace_back(old_counts_detail);
    finding.advice =
        finding.advisory
            ? "The thread schedule can cause this; `threads: calls` makes it an error. "
              "To accept it, run again with --update."
            : update_advice;
  }
  return all;
}

Finding suite_finding(std::string message, std::string advice, const std::string& path = "") {
  return {.check = Check::golden,
          .fault = Fault::suite,
          .message = std::move(message),
          .advice = std::move(advice),
          .golden = {path}};
}

Finding not_comparable(const Golden& golden, const Comparability& common) {
  const bool own_costs = common.comparable == GoldenLevel::cost;
  Finding finding = suite_finding(
      fmt::format(
          "{} is not comparable: it was recorded with another toolchain, so only its {} checked.",
          golden.path, own_costs ? "shape and own costs were" : "shape was"),
      "That alone is no regression. Run again with --update to record a golden file beside it.",
      golden.path);
  finding.details = common.differences;
  finding.advisory = true;
  return finding;
}

const Golden& closest_of(const std::vector<Golden>& goldens, GoldenLevel level,
                         const Toolchain& toolchain) {
  const auto closeness = [&](const Golden& golden) {
    const Comparability common = comparability(level, golden.toolchain, toolchain);
    return std::tuple(golden.level >= level, common.comparable, golden.level == level,
                      SIZE_MAX - common.differences.size());
  };
  return *std::ranges::max_element(goldens, {}, closeness);
}

}  // namespace

Findings check_selection(const GoldenOptions& options, const ProgramSnapshots& measured) {
  std::set<std::string> names;
  // The `process` level also records what has no debug information.
  bool has_others = false;
  for (const ProgramSnapshots::UnderSetting& setting : measured.settings) {
    has_others = has_others || !setting.snapshots[0]->library.empty();
    for (const auto& [name, function] : setting.snapshots[0]->functions) names.insert(name);
  }
  Findings findings;
  for (const std::string& pattern : options.functions) {
    const auto selected = [&](const std::string& name) { return selects(pattern, name); };
    if (std::ranges::any_of(names, selected)) continue;
    findings.push_back(suite_finding(
        fmt::format("{} in `functions` matches no own function that ran.", in_quotes(pattern)),
        "Correct the pattern. A function that is inlined everywhere is part of its callers."));
  }
  if (!findings.empty() || !names.empty() || has_others) return findings;
  if (measured.has_debug_information) {
    findings.push_back(
        suite_finding("The program has debug information, but nothing was collected in its "
                      "functions, so a golden file would say nothing.",
                      "Check the profiler's arguments: --toggle-collect must name a function that "
                      "runs own code."));
  } else {
    findings.push_back(suite_finding(
        "No own function with debug information ran, so a golden file would say nothing.",
        "Build the program with -g, name its `functions`, or give it `checks: {golden: off}`."));
  }
  return findings;
}

Findings check_golden(const GoldenOptions& options, const ProgramSnapshots& measured,
                      const std::vector<Golden>& goldens, const std::string& expected_path) {
  const std::string record = "Run again with --update to record it, and commit the result.";
  if (goldens.empty()) {
    return {suite_finding(fmt::format("The golden file {} is missing.", expected_path), record,
                          expected_path)};
  }
  const Golden& golden = closest_of(goldens, options.level, measured.toolchain);
  if (golden.level < options.level) {
    return {suite_finding(fmt::format("{} has the level {}, but the suite asks for {}.",
                                      golden.path, name_of(golden.level), name_of(options.level)),
                          record, golden.path)};
  }
  const Comparability common = comparability(options.level, golden.toolchain, measured.toolchain);
  Findings findings = mismatches(golden, measured,
                                 {common.comparable, options.tolerance, measured.follows_schedule});
  if (common.comparable == GoldenLevel::shape && options.level != GoldenLevel::shape) {
    for (Finding& finding : findings) {
      finding.advice =
          "Either the program has changed, or this compiler inlines differently. Run again with "
          "--update to record this toolchain.";
    }
  }
  if (common.comparable < options.level) findings.push_back(not_comparable(golden, common));
  return findings;
}

Strings unjudged_in(const GoldenOptions& options, const ProgramSnapshots& measured,
                    const std::vector<Golden>& goldens) {
  if (goldens.empty()) return {};
  const Golden& golden = closest_of(goldens, options.level, measured.toolchain);
  Strings notices;
  if (golden.level > options.level) {
    notices.push_back(fmt::format(
        "{} has the level {}, but the suite asks for {}, so its {} were not judged; set `golden: "
        "{}`",
        golden.path, name_of(golden.level), name_of(options.level),
        options.level == GoldenLevel::shape ? "costs" : "library costs", name_of(golden.level)));
  }
  Strings unseen;
  for (const ProgramSnapshots::UnderSetting& under : measured.settings) {
    if (has_never_seen(golden, measured, under.setting)) unseen.push_back(under.setting);
  }
  if (!unseen.empty())
    notices.push_back(
        fmt::format("{} has nothing recorded for {}, so that was not compared; --update records it",
                    golden.path, list_of(unseen)));
  return notices;
}

const Golden* golden_to_replace(GoldenLevel level, const Toolchain& toolchain,
                                const std::vector<Golden>& goldens) {
  for (const Golden& golden : goldens) {
    if (golden.level == level &&
        comparability(level, golden.toolchain, toolchain).comparable == level) {
      return &golden;
    }
  }
  return of_another_level(goldens, level);
}

Golden make_golden(GoldenLevel level, const ProgramSnapshots& measured, const Strings& all_settings,
                   const Golden* previous) {
  if (previous != nullptr && previous->level != level) previous = nullptr;
  const ProgramSnapshots::UnderSetting& first = measured.settings.front();
  const bool ran_first = previous == nullptr || first.setting == all_settings.front();
  Golden golden{level, measured.toolchain, ran_first ? *first.snapshots[0] : previous->common};
  for (const std::string& setting : all_settings) {
    if (previous != nullptr && previous->settings.contains(section_name(setting))) {
      golden.settings[section_name(setting)] = previous->under(setting);
    }
  }
  for (const ProgramSnapshots::UnderSetting& under : measured.settings)
    golden.settings[section_name(under.setting)] = *under.snapshots[0];
  std::erase_if(golden.settings, [&](const auto& entry) {
    return entry.second == golden.common && !is_among(entry.first, measured.optional_settings);
  });
  return golden;
}

}  // namespace samegrind
