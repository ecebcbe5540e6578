#include "judge/checks/regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/keys.h"
#include "base/phrases.h"
#include "judge/checks/explanation.h"
#include "runs/results/breakdowns.h"

namespace samegrind {

namespace {

std::string range_text(const Range& range) {
  return with_commas(range.low) + (range.low == range.high ? "" : " to " + with_commas(range.high));
}

/// A base that cannot be built or listed fails for all the cases of a program.
const CaseBaseline* baseline_for(const Case& subject, const Baseline& baseline) {
  if (const CaseBaseline* own = find_value(baseline.cases, subject.key())) return own;
  const CaseBaseline* whole = find_value(baseline.cases, subject.program->name);
  return whole != nullptr && whole->failure && whole->cells.empty() ? whole : nullptr;
}

Strings names_in(const CellTotals& totals) {
  Strings names;
  for (const MeasuredCost& cost : totals.costs) names.push_back(cost.name);
  return names;
}

class RegressionJudge {
 public:
  explicit RegressionJudge(const RegressionInput& input)
      : in_(input),
        subject_(*input.planned.subject),
        base_(baseline_for(subject_, input.baseline)) {
    const auto limits_growth = [](const auto& entry) { return entry.second.growth.has_value(); };
    compares_ = !in_.replaces_baseline && std::ranges::any_of(in_.planned.limits, limits_growth);
  }

  TotalsVerdict judge() {
    const Baseline& baseline = in_.baseline;
    if (in_.is_skipped && compares_ && baseline.is_built_here && !baseline.edits_workload &&
        base_ != nullptr && !base_->cells.empty())
      return {.findings = {escaped(baseline.name, "It is skipped now")}};
    if (in_.runs.empty()) return {};
    if (compares_) require_baseline();
    for (const Samples& repeats : by_setting(in_.runs)) {
      if (!judge_cell(*repeats[0], totals_of(repeats))) break;
    }
    if (!in_.planned.limits.empty()) require_sound_runs();
    return std::move(verdict_);
  }

 private:
  /// One measurement under one setting, on both sides.
  struct Sides {
    /// The first repeat.
    const Sample& run;
    const CellTotals& cell_after;
    /// Null if the baseline lacks the cell.
    const CellTotals* cell_before;
    const MeasuredCost& after;
    /// Null if it lacks the cell or the measurement.
    const MeasuredCost* before =
        cell_before != nullptr ? cell_before->cost_of(after.name) : nullptr;
    Total total;
    /// A growth of it is only that of blocks which the change switches on.
    bool is_excused = false;

    [[nodiscard]] bool is_other_engine() const {
      return before != nullptr && cell_before->engine != run.engine;
    }
  };

  [[nodiscard]] bool is_golden() const { return in_.baseline.file.has_value(); }

  /// Returns false if the case cannot be judged at all.
  bool judge_cell(const Sample& run, const CellTotals& own) {
    using enum SameWorkload::Way;
    if (!is_fresh(run, own)) return false;
    const SameWorkload* same = in_.baseline.same_workload(subject_.key(), run.setting);
    const CellTotals* before = in_.baseline.totals(subject_.key(), run.setting);
    if (same != nullptr && same->way != checkouts) {
      // The checkout's own totals are of another job, so only the caps hold for them.
      const size_t known = verdict_.totals.size();
      const bool compares = std::exchange(compares_, false);
      for (const MeasuredCost& cost : own.costs) judge_measurement({run, own, nullptr, cost});
      compares_ = compares;
      if (same->way == impossible && compares_) warn_of_other_job(*same);
      if (run.setting == in_.plan.settings().at(0).name && same->way != impossible &&
          before != nullptr)
        note_new_totals(own, same->way == bases ? same->new_code : *before);
      if (same->way != bases) return true;
      verdict_.totals.resize(known);
    }
    const CellTotals& after = same != nullptr && same->way == bases ? same->new_code : own;
    if (!are_measured_alike(before, after)) return false;
    for (const MeasuredCost& cost : after.costs) {
      Sides sides{run, after, before, cost};
      if (same != nullptr) sides.total.workload = same->way == bases ? "base" : "head";
      judge_measurement(std::move(sides));
    }
    const std::string gone =
        compares_ && before != nullptr
            ? on_gone_measurements(in_.baseline.name, names_in(*before), names_in(after))
            : "";
    if (!gone.empty()) add_note(gone);
    return true;
  }

  void warn_of_other_job(const SameWorkload& same) {
    if (std::exchange(has_warned_, true)) return;
    Finding& finding = add(
        "The change edits both its workload and other code, so its totals were not compared.",
        "Look at its new totals yourself. A change that edits only one of the two can be judged.");
    finding.details = same.reasons;
    finding.advisory = true;
  }

  void note_new_totals(const CellTotals& own, const CellTotals& judged) {
    for (const MeasuredCost& cost : own.costs) {
      const MeasuredCost* other = judged.cost_of(cost.name);
      const Amount now = value_or_empty(cost.metrics, {instructions_metric});
      const Amount then =
          other != nullptr ? value_or_empty(other->metrics, {instructions_metric}) : 0;
      if (usual_growth.allows({then, now})) continue;
      const std::string change = fmt::format("the new workload, {} comes to {} instructions{}",
                                             cost.name.empty() ? "it" : cost.name, with_commas(now),
                                             then == 0 ? "" : " and not " + with_commas(then));
      if (now * 10 > then) {
        add_note("with " + change);
      } else {
        add("With " + change + ", so it may no longer do its work.",
            "If that is meant, nothing needs doing.")
            .advisory = true;
      }
    }
  }

  void add_note(std::string message) { verdict_.findings.push_back(note(std::move(message))); }

  Finding& add(std::string message, std::string advice, const Total* total = nullptr) {
    Finding& finding = verdict_.findings.emplace_back(Finding{
        .check = Check::regression, .message = std::move(message), .advice = std::move(advice)});
    if (total != nullptr)
      std::tie(finding.setting, finding.measurement) = std::tie(total->setting, total->name);
    if (const auto& file = in_.baseline.file)
      finding.golden = {in_.baseline.name,
                        value_or_empty(file->lines, {finding.measurement, finding.setting})};
    return finding;
  }

  [[nodiscard]] std::string how_to_record() const {
    return is_golden() ? "Run again with --update to record it, and commit the result."
                       : "Make the baseline again with the present suite.";
  }

  void add_new(const std::string& noun, const Total* total = nullptr) {
    if (in_.baseline.edits_workload && !in_.baseline.edits_code) return;
    Finding& finding =
        add(fmt::format("The {} is new: {} lacks it, so its totals were not compared.", noun,
                        in_.baseline.name),
            is_golden() ? how_to_record() : "It is judged once the baseline has it.", total);
    finding.fault = Fault::suite;
    finding.advisory = true;
  }

  void require_sound_runs() {
    const auto any = [&](bool Sample::*flag) { return std::ranges::any_of(in_.runs, flag); };
    if (any(&Sample::repeats_parent) ||
        (base_ != nullptr && std::ranges::any_of(base_->cells, [](const auto& cell) {
           return cell.second.repeats_parent;
         })))
      refuse("A child process began with its parent's counts, so those are in the totals twice.",
             "The run had to do without the tracer, and then only the children of `fork` in a "
             "dynamically linked program can be counted. `samegrind doctor` shows what works "
             "here.");
    if (in_.runs[0]->sampling == Sampling::unpinned)
      add_note(
          "its totals are the median of further runs, since it or its baseline could not be "
          "measured under the pins");
    if (subject_.id.name.empty() && any(&Sample::lacks_work_before_exec))
      add_note("without the tracer, what a process does before it calls exec is not in the totals");
    if (in_.runs[0]->sampling == Sampling::pinned)
      add_note(
          "its totals come from further runs with a fixed clock, schedule and random numbers, "
          "since it or its baseline could vary");
    if (const std::string& newer = in_.runs[0]->newer_source;
        !newer.empty() && !in_.baseline.is_built_here)
      add_note(newer + " is newer than the program; build first, since only --against does");
  }

  static bool is_pinned(const CellTotals& totals) { return totals.sampling == Sampling::pinned; }

  bool are_measured_alike(const CellTotals* before, const CellTotals& after) {
    if (compares_ && before != nullptr && is_pinned(*before) && !is_pinned(after)) {
      refuse(fmt::format("{} was measured under the pins, and the program no longer can be, so "
                         "their totals cannot be compared.",
                         in_.baseline.name),
             "Either it now fails with `pin: all`, or this machine lacks the tracer; see "
             "`samegrind doctor`. --against REF measures both sides without the pins.");
      return false;
    }
    return true;
  }

  /// Whether the totals are those of the present sources.
  bool is_fresh(const Sample& run, const CellTotals& after) {
    const Baseline* fresh = in_.baseline.fresh_build;
    const CellTotals* wanted =
        fresh != nullptr ? fresh->totals(subject_.key(), run.setting) : nullptr;
    const auto stale = [&](const std::string& evidence) {
      refuse(fmt::format("The build is stale: {} in a fresh build of the same sources.", evidence),
             "Remove the build's output and run again. If this stays, your build uses an option "
             "or an ignored file that `build` does not give the base.");
      return false;
    };
    // What keeps the base from running too, such as an ignored input, is no sign of that.
    if (fresh != nullptr && wanted == nullptr &&
        in_.baseline.totals(subject_.key(), run.setting) != nullptr)
      return stale("it passes here, but not");
    if (wanted == nullptr || is_pinned(*wanted) != is_pinned(after)) return true;
    for (const MeasuredCost& cost : after.costs) {
      const MeasuredCost* other = wanted->cost_of(cost.name);
      for (const auto& [metric, limit] : in_.planned.limits_of(cost.name)) {
        if (other == nullptr || !other->metrics.contains(metric) || !cost.metrics.contains(metric))
          continue;
        const Range here = cost.range_of(metric);
        const Range there = other->range_of(metric);
        if (limit.grows_too_much({here.high, there.low}) ||
            limit.grows_too_much({there.high, here.low}))
          return stale(fmt::format("{} came to {} here, but to {}", metric, range_text(here),
                                   range_text(there)));
      }
    }
    return true;
  }

  void refuse(std::string message, std::string advice) {
    Finding& finding = add(std::move(message), std::move(advice));
    finding.fault = Fault::suite;
    finding.golden = {};
  }

  /// Clears `compares_` if there is nothing to compare with.
  void require_baseline() {
    // Those of other shards count too.
    Strings settings;
    for (const Setting& setting : in_.plan.settings()) settings.push_back(setting.name);
    compares_ = std::ranges::any_of(settings, [&](const std::string& setting) {
      return in_.baseline.totals(subject_.key(), setting) != nullptr;
    });
    if (compares_) return;
    if (in_.baseline.name.empty()) {
      add("There is no baseline to hold the limits against.",
          "Give --against REF or --baseline DIR, or commit totals with `golden_dir` and `golden: "
          "total`. To make results that will only serve as a baseline, give --check "
          "regression=off.")
          .fault = Fault::suite;
    } else if (base_ == nullptr) {
      add_new(subject_.id.noun());
    } else if (const std::optional<Finding>& failure = base_->failure) {
      Finding& finding = add(failure->message, failure->advice);
      finding.fault = Fault::suite;
      std::tie(finding.details, finding.advisory) = std::tie(failure->details, failure->advisory);
    } else {
      add(fmt::format("{} has no total under {}.", in_.baseline.name, list_of(settings, 3, "or")),
          how_to_record())
          .fault = Fault::suite;
    }
  }

  void judge_measurement(Sides sides) {
    const Sample& run = sides.run;
    const std::string& name = sides.after.name;
    Total& total = sides.total = {.program = run.program,
                                  .name = name,
                                  .setting = run.setting,
                                  .metrics = sides.after.metrics,
                                  .workload = sides.total.workload};
    if (sides.before != nullptr) total.baseline = sides.before->metrics;
    if (sides.before != nullptr && sides.cell_before->includes_loader) {
      add_note(
          in_.baseline.name +
          " is from an earlier samegrind and kept no profiles, so the dynamic loader is assumed to "
          "have cost the same then as now");
      uint64_t& sum = total.baseline.at(instructions_metric);
      sum -= std::min(sum, run.instructions - run.costs[0].metrics.at(instructions_metric));
    }
    if (sides.is_other_engine()) total.baseline.erase(time_metric);
    std::erase_if(total.baseline,
                  [&](const auto& entry) { return !total.metrics.contains(entry.first); });
    if (!total.baseline.empty()) total.baseline_name = in_.baseline.name;
    total.limits = in_.planned.limits_of(name);
    // On the base's workload, only growth is judged: a cap is for what the checkout does.
    for (auto& [metric, limit] : total.limits) {
      if (total.workload == "base") limit.max.reset();
    }
    total.varies = std::ranges::any_of(sides.after.ranges, [](const auto& entry) {
      return entry.second.low != entry.second.high;
    });
    total.is_pinned = is_pinned(sides.cell_after);

    if (compares_ && sides.cell_before == nullptr && in_.plan.expanded().settings_were_chosen) {
      add_note(fmt::format("{} has no totals under some {}, so those were not compared{}",
                           in_.baseline.name, run.is_optional ? "CPU models" : "settings",
                           is_golden() ? "; --update adds them" : ""));
    } else if (compares_ && sides.cell_before == nullptr) {
      Finding& finding =
          add(fmt::format("{} has no total under this setting, so it was not compared.",
                          in_.baseline.name),
              how_to_record(), &total);
      finding.fault = Fault::suite;
      finding.advisory = true;
    } else if (compares_ && !total.limits.empty() && sides.before == nullptr) {
      add_new("measurement", &total);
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
    for (const auto& [metric, limit] : total.limits) {
      if (metric != time_metric) judge_metric(sides, metric, limit);
    }
    if (total.limits.contains(time_metric)) judge_time(sides);
    if (!total.growth && total.setting == in_.plan.settings().at(0).name)
      explain_largest_change(sides);
    verdict_.totals.push_back(std::move(total));
  }

  /// After `instructions`, so as not to tell its story a second time.
  void judge_time(Sides& sides) {
    Total& total = sides.total;
    Limit limit = total.limits.at(time_metric);
    if (!total.baseline.contains(time_metric) &&
        (sides.is_other_engine() || limit.is_default || !in_.planned.estimates_time)) {
      if (compares_ && !limit.is_default)
        add_note(
            "estimated-time was not compared, since the counter and Callgrind estimate it "
            "differently");
      if (!limit.max) return void(total.limits.erase(time_metric));
      limit.growth.reset();
    } else if (sides.run.engine == EngineName::callgrind) {
      add_note("on Callgrind, estimated-time lacks sleeps, and has one price for all system calls");
    }
    if (total.growth && total.growth->metric == instructions_metric && !sides.is_excused &&
        total.baseline.contains(time_metric)) {
      const auto explained =
          static_cast<double>(total.baseline.at(time_metric)) * (1 + total.growth->impact());
      if (!limit.grows_too_much({std::llround(explained), total.metrics.at(time_metric)}))
        limit.growth.reset();
    }
    judge_metric(sides, time_metric, limit);
  }

  void judge_metric(Sides& sides, const std::string& metric, Limit limit) {
    const Total& total = sides.total;
    const uint64_t* after = find_value(total.metrics, metric);
    const uint64_t* before = find_value(total.baseline, metric);
    if (after == nullptr) return cannot_count(sides, metric);
    if (compares_ && limit.growth && before == nullptr && sides.before != nullptr) {
      Finding& finding = add(fmt::format("{} has no count of {}.", in_.baseline.name, metric),
                             how_to_record(), &total);
      finding.fault = Fault::suite;
      finding.metric = metric;
    }
    if (is_among(metric, sides.after.moved)) {
      add_note("its growth is only data that has moved: it is gone in another layout of memory");
      sides.total.moved.push_back(metric);
      limit.growth.reset();
    }
    if (!compares_ || before == nullptr) limit.growth.reset();
    const Change change{before != nullptr ? *before : 0, *after};
    if (limit.grows_too_much({change.after, change.before})) on_fall(sides, metric, change);
    if (is_too_noisy(sides, metric, limit, change)) return sides.total.too_noisy.push_back(metric);
    if (limit.grows_too_much(change) || limit.is_over_cap(change.after))
      fail(sides, {metric, change, limit}, before != nullptr);
  }

  /// Whether the baseline's count of this may be one that has been corrected since.
  [[nodiscard]] bool is_recounted(const Sides& sides) const {
    const Sample& run = sides.run;
    return in_.baseline.has_old_counts && (run.has_children || run.sampling == Sampling::pinned ||
                                           (!sides.total.name.empty() && !run.case_id.is_test()) ||
                                           run.case_id.source == "libtest");
  }

  void on_fall(const Sides& sides, const std::string& metric, const Change& change) {
    if (metric == time_metric && !sides.total.has_news_of_time()) return;
    if (is_recounted(sides)) {
      Finding& finding =
          add(fmt::format("{} fell by more than the limit, so a slowdown of that size would pass "
                          "unnoticed.",
                          metric),
              how_to_record(), &sides.total);
      finding.details = {old_counts_detail};
      finding.metric = metric;
      finding.advisory = true;
    } else if (metric == instructions_metric && change.after * 10 <= change.before) {
      Finding& finding =
          add(fmt::format("instructions fell from {} to {}, so it may no longer do its work.",
                          with_commas(change.before), with_commas(change.after)),
              is_golden() ? "If the gain is real, run again with --update and commit the result."
                          : "If the gain is real, nothing needs doing.",
              &sides.total);
      finding.metric = metric;
      finding.advisory = true;
    } else if (is_golden()) {
      add_note(
          fmt::format("{} fell below the golden file by more than the limit; run --update, or a "
                      "later slowdown of that size will pass unnoticed",
                      metric));
    }
  }

  void cannot_count(const Sides& sides, const std::string& metric) {
    const std::string& why = sides.run.uncounted;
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
    const Range* spread =
        sides.before != nullptr ? find_value(sides.before->ranges, metric) : nullptr;
    const Range before = spread != nullptr ? *spread : Range{change.before, change.before};
    const Range after = sides.after.range_of(metric);
    if (!limit.is_undecided(before, after)) return false;
    Finding& finding =
        add(fmt::format("{} cannot be judged: the runs give {}{}, and the limit lies within that.",
                        metric, range_text(after),
                        limit.growth ? ", against " + range_text(before) : ""),
            "Make the program repeatable (`samegrind hunt` finds the cause), or widen this limit.",
            &sides.total);
    finding.metric = metric;
    finding.golden = {};
    return true;
  }

  /// Most cases of a large suite have nothing to tell, and their costs by line are not read.
  [[nodiscard]] Explainer explainer_for(const Sides& sides, const Growth& growth) const {
    const MeasuredCost* before = sides.before;
    if (!growth.total.changed() &&
        (is_golden() || before == nullptr || before->breakdown == sides.after.breakdown))
      return {in_.plan.suite(), in_.baseline, std::nullopt, std::nullopt};
    return {in_.plan.suite(), in_.baseline,
            before != nullptr ? stored_breakdown(sides.cell_before->root, before->breakdown)
                              : std::nullopt,
            stored_breakdown(sides.cell_after.root, sides.after.breakdown)};
  }

  void explain_largest_change(Sides& sides) {
    Total& total = sides.total;
    std::optional<Growth> largest;
    for (const auto& [metric, before] : total.baseline) {
      if (metric != instructions_metric && !total.limits.contains(metric)) continue;
      if (metric == time_metric && !total.has_news_of_time()) continue;
      const Growth growth{
          metric, {before, total.metrics.at(metric)}, value_or_empty(total.limits, metric)};
      if (!largest || std::abs(growth.impact()) > std::abs(largest->impact())) largest = growth;
    }
    if (!largest) return;
    const Explainer explainer = explainer_for(sides, *largest);
    explainer.explain(*largest);
    for (const std::string& change : explainer.other_changes(in_.toolchain)) {
      if (compares_) add_note("the baseline differs in " + change);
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
    const Explainer explainer = explainer_for(sides, growth);
    explainer.explain(growth);
    std::string message =
        has_baseline && change.after > change.before
            ? fmt::format("{} grew from {} to {}{}{}", growth.metric, with_commas(change.before),
                          with_commas(change.after), growth.metric == time_metric ? " ns" : "",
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
    if (const Strings blocks = explainer.excusing_blocks(growth); !blocks.empty()) {
      sides.is_excused = finding.advisory = true;
      finding.advice =
          fmt::format("That is no slowdown: the change switches on a part of the workload, at {}.",
                      list_of(blocks, 3));
    }
    finding.metric = growth.metric;
    for (const std::string& other : explainer.other_changes(in_.toolchain))
      finding.details.push_back("also changed: " + other);
    if (has_grown && is_recounted(sides)) finding.details.emplace_back(old_counts_detail);
    if (sides.total.varies)
      finding.details.push_back("the runs differ; this is their median, which lies within " +
                                range_text(sides.after.range_of(growth.metric)));
    // The lines that made a total fall say nothing of its cap.
    if (change.after <= change.before) growth.grown_lines.clear();
    std::optional<Growth>& shown = sides.total.growth;
    if (!shown || growth.impact() > shown->impact()) {
      shown = growth;
      // The finding has them.
      shown->flames.clear();
    }
    finding.explain(std::move(growth));
  }

  const RegressionInput& in_;
  const Case& subject_;
  const CaseBaseline* base_;
  /// Whether any growth is to be judged, and can be.
  bool compares_ = false;
  bool has_warned_ = false;
  TotalsVerdict verdict_;
};

}  // namespace

TotalsVerdict check_regression(const RegressionInput& input) {
  return RegressionJudge(input).judge();
}

Finding escaped(const std::string& baseline, const std::string& what) {
  return {.check = Check::regression,
          .message = fmt::format("{}, so what {} measured there was not judged.", what, baseline),
          .advice = "A slowdown of the code that it ran would pass unnoticed.",
          .advisory = true};
}

std::string on_gone_measurements(const std::string& baseline, Strings before, const Strings& now) {
  const std::set<std::string_view> present(now.begin(), now.end());
  std::erase_if(before,
                [&](const std::string& name) { return name.empty() || present.contains(name); });
  if (before.empty() || now.empty()) return "";
  return fmt::format("gone since {}, and so not judged: {}", baseline, list_of(before, 10));
}

}  // namespace samegrind
