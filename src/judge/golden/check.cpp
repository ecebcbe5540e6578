#include "judge/golden/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/keys.h"
#include "base/phrases.h"
#include "judge/golden/snapshot.h"
#include "judge/golden/snapshot_diff.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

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
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const Finding& x, const Finding& y) {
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
  const bool uniform = by_setting.size() > 1 &&
                       std::all_of(by_setting.begin(), by_setting.end(),
                                   [&](const Findings& f) { return same_text(f, by_setting[0]); });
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
    if (golden.version == 1 || (golden.version < counting_version && measured.has_children))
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
  return *std::max_element(goldens.begin(), goldens.end(),
                           [&](auto& a, auto& b) { return closeness(a) < closeness(b); });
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
    if (std::any_of(names.begin(), names.end(), selected)) continue;
    findings.push_back(suite_finding(
        fmt::format("{} in `functions` matches no own function that ran.", in_quotes(pattern)),
        "Correct the pattern. A function that is inlined everywhere is part of its callers."));
  }
  if (findings.empty() && names.empty() && !has_others && measured.has_debug_information) {
    findings.push_back(
        suite_finding("The program has debug information, but nothing was collected in its "
                      "functions, so a golden file would say nothing.",
                      "Check the profiler's arguments: --toggle-collect must name a function that "
                      "runs own code."));
  } else if (findings.empty() && names.empty() && !has_others) {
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
  const auto outdated = std::find_if(goldens.begin(), goldens.end(),
                                     [&](const Golden& golden) { return golden.level != level; });
  return outdated == goldens.end() ? nullptr : &*outdated;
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
