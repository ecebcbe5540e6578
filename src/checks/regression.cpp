#include "checks/regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/files.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "difference/growth.h"

namespace samegrind {

namespace {

std::string text_of(const Range& range) {
  return with_commas(range.low) + (range.low == range.high ? "" : " to " + with_commas(range.high));
}

/// Of one compiler's long lists of flags, only those that differ; empty if more than flags does.
std::string flag_changes(const ToolchainChange& change) {
  const auto only_in = [](const std::string& text, const std::string& other) {
    const Strings known = split(other, " ;");
    Strings words;
    for (const std::string& word : split(text, " ;")) {
      if (!is_among(word, known) && !is_among(word, words)) words.push_back(word);
    }
    return words;
  };
  Strings parts;
  for (const auto& [lead, words] : {std::pair("now without ", only_in(change.before, change.after)),
                                    {"now with ", only_in(change.after, change.before)}}) {
    if (!std::all_of(words.begin(), words.end(),
                     [](const std::string& word) { return word.starts_with('-'); }))
      return "";
    if (!words.empty()) parts.push_back(lead + join(words, " "));
  }
  return join(parts, ", and ");
}

/// Facts that stand for a content begin with `#`.
Strings other_changes(const Toolchain& before, const Toolchain& after) {
  Strings lines;
  for (const ToolchainChange& change : changes_between(before, after)) {
    if (change.before.empty() || change.after.empty() || change.follows_program) continue;
    if (const std::string flags = change.fact == "compiler" ? flag_changes(change) : "";
        !flags.empty()) {
      lines.push_back("the compiler's flags, " + flags);
      continue;
    }
    lines.push_back(
        change.after.starts_with('#')
            ? "the " + change.fact
            : fmt::format("the {}, from {} to {}", change.fact, change.before, change.after));
  }
  return lines;
}

/// A base that cannot be built or listed fails for all the units of a program.
const ProgramBaseline* baseline_for(const Program& program, const Baseline& baseline) {
  if (const ProgramBaseline* own = find_value(baseline.programs, program.id())) return own;
  const ProgramBaseline* whole = find_value(baseline.programs, program.name);
  return whole != nullptr && !whole->failure.empty() ? whole : nullptr;
}

Strings names_in(const Measurement& run) {
  Strings names;
  for (const UnitCost& cost : run.costs) names.push_back(cost.name);
  return names;
}

class RegressionJudge {
 public:
  explicit RegressionJudge(const RegressionInput& input)
      : in_(input), base_(baseline_for(input.program, input.baseline)) {
    const auto limits_growth = [](const auto& entry) { return entry.second.growth.has_value(); };
    compares_ =
        !in_.replaces_baseline && std::any_of(in_.limits.begin(), in_.limits.end(), limits_growth);
  }

  TotalsVerdict judge() {
    if (in_.runs.empty()) return {};
    if (compares_) require_baseline();
    for (const Measurements& repeats : by_setting(in_.runs)) {
      for (const UnitCost& unit : repeats[0]->costs) judge_unit(repeats, unit.name);
      const Measurements before = earlier_runs(repeats[0]->setting);
      const std::string gone =
          compares_ && !before.empty()
              ? on_gone_measurements(in_.baseline.name, names_in(*before[0]), names_in(*repeats[0]))
              : "";
      if (!gone.empty()) note(gone);
    }
    if (!in_.limits.empty()) require_sound_runs();
    return std::move(verdict_);
  }

 private:
  /// One unit under one setting, on both sides.
  struct Sides {
    Measurements before;
    Measurements after;
    Total total;
  };

  [[nodiscard]] bool is_golden() const { return in_.baseline.kind == Baseline::Kind::golden; }

  void note(std::string notice) {
    if (!is_among(notice, verdict_.notices)) verdict_.notices.push_back(std::move(notice));
  }

  Finding& add(std::string message, std::string advice, const Total* total = nullptr) {
    Finding& finding = verdict_.findings.emplace_back(Finding{
        .check = Check::regression, .message = std::move(message), .advice = std::move(advice)});
    if (total != nullptr)
      std::tie(finding.setting, finding.measurement) = std::tie(total->setting, total->name);
    if (is_golden())
      finding.golden = {in_.baseline.name,
                        value_or_empty(in_.baseline.lines, {finding.measurement, finding.setting})};
    return finding;
  }

  [[nodiscard]] Measurements earlier_runs(const std::string& setting) const {
    Measurements runs = base_ != nullptr ? usable_among(base_->runs) : Measurements();
    std::erase_if(runs, [&](const Measurement* run) { return run->setting != setting; });
    return runs;
  }

  [[nodiscard]] std::string how_to_record() const {
    return is_golden() ? "Run again with --update to record it, and commit the result."
                       : "Make the baseline again with the present suite.";
  }

  void add_new(const std::string& noun, const Total* total = nullptr) {
    Finding& finding =
        add(fmt::format("The {} is new: {} lacks it, so its totals were not compared.", noun,
                        in_.baseline.name),
            is_golden() ? how_to_record() : "It is judged once the baseline has it.", total);
    finding.fault = Fault::suite;
    finding.advisory = true;
  }

  void require_sound_runs() {
    const auto any = [&](bool Measurement::*flag) {
      return std::any_of(in_.runs.begin(), in_.runs.end(), std::mem_fn(flag));
    };
    if (any(&Measurement::repeats_parent) ||
        (base_ != nullptr && std::any_of(base_->runs.begin(), base_->runs.end(),
                                         std::mem_fn(&Measurement::repeats_parent))))
      refuse("A child process began with its parent's counts, so those are in the totals twice.",
             "The run had to do without the tracer, and then only the children of `fork` in a "
             "dynamically linked program can be counted. `samegrind doctor` shows what works "
             "here.");
    if (in_.runs[0]->sampling == Sampling::unpinned)
      note(
          "its totals are the median of further runs, since it or its baseline could not be "
          "measured under the pins");
    if (in_.program.unit.name.empty() && any(&Measurement::lacks_work_before_exec))
      note("without the tracer, what a process does before it calls exec is not in the totals");
    const std::string& newer = in_.runs[0]->newer_source;
    if (newer.empty()) return;
    if (in_.baseline.kind != Baseline::Kind::commit)
      return note(newer + " is newer than the program; build first, since only --against does");
    refuse(fmt::format("The build is stale: {} is newer than the program, and `build` left that "
                       "as it was.",
                       newer),
           "Remove the build's output and run again. If this comes back, the build lacks a "
           "dependency on that file.");
  }

  void refuse(std::string message, std::string advice) {
    Finding& finding = add(std::move(message), std::move(advice));
    finding.fault = Fault::suite;
    finding.golden = {};
  }

  /// Clears `compares_` if there is nothing to compare with.
  void require_baseline() {
    const auto is_known = [&](const std::string& setting) {
      return !earlier_runs(setting).empty();
    };
    compares_ = std::any_of(in_.settings.begin(), in_.settings.end(), is_known);
    if (compares_) return;
    if (in_.baseline.kind == Baseline::Kind::none) {
      add("There is no baseline to hold the limits against.",
          "Give --against REF or --baseline DIR, or commit totals with `golden_dir` and `golden: "
          "total`. To make results that will only serve as a baseline, give --check "
          "regression=off.")
          .fault = Fault::suite;
    } else if (base_ == nullptr) {
      add_new(in_.program.unit.noun());
    } else if (!base_->failure.empty()) {
      Finding& finding = add(base_->failure, base_->advice);
      finding.fault = Fault::suite;
      finding.details = base_->details;
      // Mending a test is no reason to fail.
      finding.advisory =
          in_.program.unit.is_case() && in_.baseline.programs.contains(in_.program.id());
      if (finding.advisory) {
        finding.message = fmt::format("The case failed in {}, so its totals were not compared.",
                                      in_.baseline.name);
        finding.advice = "It will be compared once it passes in the baseline.";
      }
    } else {
      add(fmt::format("{} has no total under {}.", in_.baseline.name,
                      list_of(in_.settings, 3, "or")),
          how_to_record())
          .fault = Fault::suite;
    }
  }

  /// The first release stored only a sum that includes the loader's work.
  Metrics earlier_metrics(const Sides& sides) {
    if (sides.before.empty() || !sides.before[0]->costs.at(0).metrics.empty() ||
        !sides.total.name.empty())
      return median_metrics(sides.before, sides.total.name);
    note(in_.baseline.name +
         " is from an earlier samegrind and kept no profiles, so the dynamic loader is assumed to "
         "have cost the same then as now");
    std::vector<uint64_t> sums;
    for (const Measurement* run : sides.before) sums.push_back(run->instructions);
    const uint64_t loader =
        sides.after[0]->instructions - sides.after[0]->costs[0].metrics.at(instructions_metric);
    return {{instructions_metric, std::max(median_of(sums), loader) - loader}};
  }

  void judge_unit(const Measurements& repeats, const std::string& name) {
    Sides sides{earlier_runs(repeats[0]->setting),
                repeats,
                {in_.program.name, name, repeats[0]->setting, median_metrics(repeats, name)}};
    Total& total = sides.total;
    total.baseline = earlier_metrics(sides);
    std::erase_if(total.baseline,
                  [&](const auto& entry) { return !total.metrics.contains(entry.first); });
    if (!total.baseline.empty()) total.baseline_name = in_.baseline.name;
    total.limits = in_.limits_of(name);
    for (const auto& [metric, value] : total.metrics) {
      const Range range = range_of(repeats, name, metric);
      total.varies = total.varies || range.low != range.high;
    }
    total.is_pinned = repeats[0]->sampling == Sampling::pinned;
    if (compares_ && sides.before.empty() && in_.settings_were_chosen) {
      note(fmt::format("{} has no totals under some {}, so those were not compared{}",
                       in_.baseline.name, repeats[0]->is_optional ? "CPU models" : "settings",
                       is_golden() ? "; --update adds them" : ""));
    } else if (compares_ && sides.before.empty()) {
      Finding& finding =
          add(fmt::format("{} has no total under this setting, so it was not compared.",
                          in_.baseline.name),
              how_to_record(), &total);
      finding.fault = Fault::suite;
      finding.advisory = true;
    } else if (compares_ && !total.limits.empty() && sides.before[0]->cost_of(name) == nullptr) {
      add_new("measurement", &total);
      sides.before.clear();
    }
    if (!total.limits.empty() && total.metrics.empty()) {
      add("The dump was not made in every repeat, so it has no total.",
          "A dump's name must be the same in each run.", &total);
      return;
    }
    if (!total.limits.empty() && !name.empty() && total.metrics.at(instructions_metric) == 0)
      add("The dump is empty: nothing was collected for it.",
          "Instrumentation and collection must be on before it, in the thread that asks for it.",
          &total)
          .fault = Fault::suite;
    for (const auto& [metric, limit] : total.limits) judge_metric(sides, metric, limit);
    if (!total.growth && total.setting == in_.settings.at(0)) explain_largest_change(sides);
    verdict_.totals.push_back(std::move(total));
  }

  void judge_metric(Sides& sides, const std::string& metric, Limit limit) {
    const Total& total = sides.total;
    const uint64_t* after = find_value(total.metrics, metric);
    const uint64_t* before = find_value(total.baseline, metric);
    if (after == nullptr) return cannot_count(sides, metric);
    if (compares_ && limit.growth && before == nullptr && !sides.before.empty()) {
      Finding& finding = add(fmt::format("{} has no count of {}.", in_.baseline.name, metric),
                             how_to_record(), &total);
      finding.fault = Fault::suite;
      finding.metric = metric;
    }
    if (!compares_ || before == nullptr) limit.growth.reset();
    const Change change{before != nullptr ? *before : 0, *after};
    if (limit.grows_too_much({change.after, change.before})) on_fall(sides, metric);
    if (is_too_noisy(sides, metric, limit, change)) return sides.total.too_noisy.push_back(metric);
    if (limit.grows_too_much(change) || limit.is_over_cap(change.after))
      fail(sides, {metric, change, limit}, before != nullptr);
  }

  /// Whether the baseline's count of this may be one that has been corrected since.
  [[nodiscard]] bool is_recounted(const Sides& sides) const {
    const Measurement& run = *sides.after[0];
    return in_.baseline.has_old_counts &&
           (run.has_children || run.sampling == Sampling::pinned ||
            (!sides.total.name.empty() && !run.unit.is_case()) || run.unit.source == "libtest");
  }

  void on_fall(const Sides& sides, const std::string& metric) {
    if (is_recounted(sides)) {
      Finding& finding =
          add(fmt::format("{} fell by more than the limit, so a slowdown of that size would pass "
                          "unnoticed.",
                          metric),
              how_to_record(), &sides.total);
      finding.details = {old_counts_detail};
      finding.metric = metric;
      finding.advisory = true;
    } else if (is_golden()) {
      note(
          fmt::format("{} fell below the golden file by more than the limit; run --update, or a "
                      "later slowdown of that size will pass unnoticed",
                      metric));
    }
  }

  void cannot_count(const Sides& sides, const std::string& metric) {
    const std::string& why = sides.after[0]->uncounted;
    Finding& finding = add(
        fmt::format("{} cannot be counted, because {}.", metric,
                    metric == allocations_metric ? why : "the profiles lack the events for it"),
        fmt::format("Fix that, or give this program `limits: {{{}: off}}`.", metric), &sides.total);
    finding.fault = Fault::suite;
    finding.metric = metric;
    finding.golden = {};
  }

  /// Where luck would decide, that is the finding.
  bool is_too_noisy(const Sides& sides, const std::string& metric, const Limit& limit,
                    const Change& change) {
    Range before = range_of(sides.before, sides.total.name, metric);
    if (before.high == 0) before = {change.before, change.before};
    const Range after = range_of(sides.after, sides.total.name, metric);
    if (!limit.is_undecided(before, after)) return false;
    Finding& finding =
        add(fmt::format("{} cannot be judged: the runs give {}{}, and the limit lies within that.",
                        metric, text_of(after), limit.growth ? ", against " + text_of(before) : ""),
            "Make the program repeatable (`samegrind hunt` finds the cause), or widen this limit.",
            &sides.total);
    finding.metric = metric;
    finding.golden = {};
    return true;
  }

  /// Of the repeat that gave the median.
  [[nodiscard]] std::optional<Breakdown> breakdown_among(const Measurements& repeats,
                                                         const std::string& name,
                                                         const std::string& metric,
                                                         Amount median) const {
    for (const Measurement* run : repeats) {
      const UnitCost* unit = run->cost_of(name);
      if (unit != nullptr && value_or_empty(unit->metrics, metric) == median)
        return in_.breakdown_of(*run, *unit);
    }
    return std::nullopt;
  }

  /// Returns what else has changed.
  Strings explain(const Sides& sides, Growth& growth) const {
    const auto before =
        breakdown_among(sides.before, sides.total.name, growth.metric, growth.total.before);
    const auto after =
        breakdown_among(sides.after, sides.total.name, growth.metric, growth.total.after);
    if (after && growth.total.changed())
      explain_growth(growth, before ? &*before : nullptr, *after);
    const auto show = [&](SourceLine& line) {
      if (!line.file.empty()) line.file = shown_path(join_path(in_.root, line.file));
    };
    for (Payer& payer : growth.payers) {
      show(payer.place.source);
      if (payer.edit) show(payer.edit->source);
      for (GrownCall& call : payer.calls) show(call.source);
      for (LineDifference& line : payer.lines) line.place.source.file.clear();
    }
    if (is_golden()) return other_changes(in_.baseline.toolchain, in_.toolchain);
    Strings changes =
        before && after ? other_changes(before->toolchain, after->toolchain) : Strings();
    for (std::string& change : changes) {
      if (in_.baseline.kind == Baseline::Kind::commit && change.starts_with("the compiler"))
        change +=
            "; if the change did not do that, your build folder has options that `build` lacks";
    }
    return changes;
  }

  void explain_largest_change(Sides& sides) {
    Total& total = sides.total;
    std::optional<Growth> largest;
    for (const auto& [metric, before] : total.baseline) {
      if (metric != instructions_metric && !total.limits.contains(metric)) continue;
      const Growth growth{
          metric, {before, total.metrics.at(metric)}, value_or_empty(total.limits, metric)};
      if (!largest || std::abs(growth.impact()) > std::abs(largest->impact())) largest = growth;
    }
    if (!largest) return;
    for (const std::string& change : explain(sides, *largest)) {
      if (compares_) note("the baseline differs in " + change);
    }
    if (largest->has_baseline_lines) total.growth = std::move(largest);
  }

  [[nodiscard]] std::string advice_on(const Growth& growth, bool has_grown) const {
    if (!has_grown) return "If that is meant, raise `max`.";
    const std::string lines = growth.has_baseline_lines
                                  ? ""
                                  : "The baseline has only totals; `samegrind run --against REF` "
                                    "builds an earlier commit and names the line that grew. ";
    return lines + (is_golden()
                        ? "If the growth is meant, run again with --update and commit the result."
                        : "If the growth is meant, --check regression=warn lets it pass.");
  }

  void fail(Sides& sides, Growth growth, bool has_baseline) {
    const Change& change = growth.total;
    const bool has_grown = growth.limit.grows_too_much(change);
    const Strings changes = explain(sides, growth);
    std::string message =
        has_baseline && change.after > change.before
            ? fmt::format("{} grew from {} to {}{}", growth.metric, with_commas(change.before),
                          with_commas(change.after),
                          change.before == 0
                              ? ""
                              : " (" + percent_change(change.before, change.after) + ")")
            : fmt::format("{} came to {}", growth.metric, with_commas(change.after));
    Strings broken;
    if (has_grown) broken.push_back("the limit is " + growth.limit.growth_text());
    if (growth.limit.is_over_cap(change.after))
      broken.push_back("the cap is " + with_commas(growth.limit.max.value_or(0)));
    Finding& finding = add(fmt::format("{}; {}.", message, list_of(broken)),
                           advice_on(growth, has_grown), &sides.total);
    if (!has_grown) finding.golden = {};
    finding.metric = growth.metric;
    for (const std::string& other : changes) finding.details.push_back("also changed: " + other);
    if (has_grown && is_recounted(sides)) finding.details.emplace_back(old_counts_detail);
    if (sides.total.varies)
      finding.details.push_back("the runs differ; this is their median, which lies within " +
                                text_of(range_of(sides.after, sides.total.name, growth.metric)));
    // The payers of a total that fell say nothing of its cap.
    if (change.after <= change.before) growth.payers.clear();
    std::optional<Growth>& shown = sides.total.growth;
    if (!shown || growth.impact() > shown->impact()) shown = growth;
    finding.explain(std::move(growth));
  }

  const RegressionInput& in_;
  const ProgramBaseline* base_;
  /// Whether any growth is to be judged, and can be.
  bool compares_ = false;
  TotalsVerdict verdict_;
};

}  // namespace

TotalsVerdict check_regression(const RegressionInput& input) {
  return RegressionJudge(input).judge();
}

std::string on_gone_measurements(const std::string& baseline, Strings before, const Strings& now) {
  const std::set<std::string_view> present(now.begin(), now.end());
  std::erase_if(before,
                [&](const std::string& name) { return name.empty() || present.contains(name); });
  if (before.empty() || now.empty()) return "";
  return fmt::format("gone since {}, and so not judged: {}", baseline, list_of(before, 10));
}

}  // namespace samegrind
