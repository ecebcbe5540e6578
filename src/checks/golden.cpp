#include "checks/golden.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/keys.h"
#include "base/phrases.h"
#include "checks/snapshot.h"
#include "checks/snapshot_diff.h"

namespace samegrind {
namespace {

constexpr const char* update_advice =
    "The program has changed. If that is meant, run again with --update and commit the result.";

/// A program that gains or loses a source file in another language still has its compilers.
bool same_compilers(const std::string& recorded, const std::string& now) {
  const Strings a = split(replace_all(recorded, compiler_separator, "\n"), "\n");
  const Strings b = split(replace_all(now, compiler_separator, "\n"), "\n");
  return std::includes(a.begin(), a.end(), b.begin(), b.end()) ||
         std::includes(b.begin(), b.end(), a.begin(), a.end());
}

/// How a golden file's toolchain stands to the present one.
struct Kinship {
  /// The highest level that can be compared.
  GoldenLevel comparable;
  Strings differences;
};

Kinship kinship(GoldenLevel level, const Toolchain& recorded, const Toolchain& now) {
  Kinship result{level};
  for (const std::string& fact : keys_of_both(recorded, now)) {
    const GoldenLevel still_valid =
        affects_own_costs(fact) ? GoldenLevel::shape : GoldenLevel::cost;
    if (level <= still_valid) continue;
    const std::string* before = find_value(recorded, fact);
    const std::string* after = find_value(now, fact);
    // To gain or lose a library, or an interest in the processor, is a change of the program.
    if ((before == nullptr || after == nullptr) &&
        (fact.starts_with("library ") || fact == cpuid_fact))
      continue;
    if (before != nullptr && after != nullptr &&
        (*before == *after || (fact == "compiler" && same_compilers(*before, *after)))) {
      continue;
    }
    result.comparable = std::min(result.comparable, still_valid);
    if (before != nullptr) result.differences.push_back(fmt::format("- {}: {}", fact, *before));
    if (after != nullptr) result.differences.push_back(fmt::format("+ {}: {}", fact, *after));
  }
  return result;
}

bool same_text(const Findings& a, const Findings& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const Finding& x, const Finding& y) {
    return x.message == y.message && x.details == y.details;
  });
}

/// A mismatch that is the same under every setting is reported once, without a setting.
Findings mismatches(const Golden& golden, const Measured& measured, const SnapshotRules& rules) {
  std::vector<Findings> by_setting;
  for (const auto& [setting, snapshots] : measured.settings) {
    Findings& findings = by_setting.emplace_back();
    for (size_t i = 0; i < snapshots.size() && !has_error(findings); ++i) {
      Findings found = compare_snapshots(golden.under(setting), *snapshots[i], rules);
      for (Finding& finding : found)
        finding.level = finding.advisory ? Level::warning : Level::error;
      if (findings.empty() || has_error(found)) findings = std::move(found);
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
    const uint64_t* line = find_value(golden.lines, finding.function);
    finding.golden = {golden.path, line != nullptr ? *line : 0};
    if (const SourceLine* source = find_value(measured.declarations, finding.function)) {
      finding.source = *source;
    }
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

Finding not_comparable(const Golden& golden, const Kinship& kin) {
  const bool own_costs = kin.comparable == GoldenLevel::cost;
  Finding finding = suite_finding(
      fmt::format(
          "{} is not comparable: it was recorded with another toolchain, so only its {} checked.",
          golden.path, own_costs ? "shape and own costs were" : "shape was"),
      "That alone is no regression. Run again with --update to record a golden file beside it.",
      golden.path);
  finding.details = kin.differences;
  finding.advisory = true;
  return finding;
}

}  // namespace

Findings check_selection(const GoldenOptions& options, const Measured& measured) {
  std::set<std::string> names;
  // The `process` level also records what has no debug information.
  bool has_others = false;
  for (const Measured::UnderSetting& setting : measured.settings) {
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
  if (findings.empty() && names.empty() && !has_others) {
    findings.push_back(suite_finding(
        "No own function with debug information ran, so a golden file would say nothing.",
        "Build the program with -g, name its `functions`, or give it `checks: {golden: off}`."));
  }
  return findings;
}

Findings check_golden(const GoldenOptions& options, const Measured& measured,
                      const std::vector<Golden>& goldens, const std::string& expected_path) {
  const std::string record = "Run again with --update to record it, and commit the result.";
  if (goldens.empty()) {
    return {suite_finding(fmt::format("The golden file {} is missing.", expected_path), record,
                          expected_path)};
  }
  const auto closeness = [&](const Golden& golden) {
    const Kinship kin = kinship(options.level, golden.toolchain, measured.toolchain);
    return std::tuple(golden.level >= options.level, kin.comparable, golden.level == options.level,
                      SIZE_MAX - kin.differences.size());
  };
  const Golden& golden = *std::max_element(goldens.begin(), goldens.end(), [&](auto& a, auto& b) {
    return closeness(a) < closeness(b);
  });
  if (golden.level < options.level) {
    return {suite_finding(fmt::format("{} has the level {}, but the suite asks for {}.",
                                      golden.path, name_of(golden.level), name_of(options.level)),
                          record, golden.path)};
  }
  const Kinship kin = kinship(options.level, golden.toolchain, measured.toolchain);
  Findings findings =
      mismatches(golden, measured, {kin.comparable, options.tolerance, measured.follows_schedule});
  if (kin.comparable == GoldenLevel::shape && options.level != GoldenLevel::shape) {
    for (Finding& finding : findings) {
      finding.advice =
          "Either the program has changed, or this compiler inlines otherwise. Run again with "
          "--update to record this toolchain.";
    }
  }
  if (kin.comparable < options.level) findings.push_back(not_comparable(golden, kin));
  return findings;
}

const Golden* golden_to_replace(GoldenLevel level, const Toolchain& toolchain,
                                const std::vector<Golden>& goldens) {
  for (const Golden& golden : goldens) {
    if (golden.level == level && kinship(level, golden.toolchain, toolchain).comparable == level) {
      return &golden;
    }
  }
  const auto outdated = std::find_if(goldens.begin(), goldens.end(),
                                     [&](const Golden& golden) { return golden.level != level; });
  return outdated == goldens.end() ? nullptr : &*outdated;
}

Golden make_golden(GoldenLevel level, const Measured& measured, const Strings& all_settings,
                   const Golden* previous) {
  if (previous != nullptr && previous->level != level) previous = nullptr;
  const Measured::UnderSetting& first = measured.settings.front();
  const bool ran_first = previous == nullptr || first.setting == all_settings.front();
  Golden golden{level, measured.toolchain, ran_first ? *first.snapshots[0] : previous->common};
  for (const std::string& setting : all_settings) {
    if (previous != nullptr && previous->settings.contains(section_name(setting))) {
      golden.settings[section_name(setting)] = previous->under(setting);
    }
  }
  for (const auto& [setting, snapshots] : measured.settings)
    golden.settings[section_name(setting)] = *snapshots[0];
  std::erase_if(golden.settings, [&](const auto& entry) { return entry.second == golden.common; });
  return golden;
}

}  // namespace samegrind
