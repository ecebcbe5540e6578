// What a program costs as a whole, how that differs from its baseline, and which lines pay for it.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "model/metric.h"
#include "model/source.h"

namespace samegrind {

/// The relative change, with a count that was 0 taken for 1.
inline double impact_of(const Change& change) {
  return static_cast<double>(change.after - change.before) /
         static_cast<double>(std::max<Amount>(change.before, 1));
}

/// Whose code a cost arises in.
enum class Party { own, allocator, libraries };
inline constexpr std::array<const char*, 3> party_names = {"own code", "allocator", "libraries"};

struct GrownCall {
  std::string callee;
  SourceLine source;
  Change count;
  /// With all that it calls.
  Change cost;
};

/// An own function that does more than before in each of its calls, or less, by its main line.
struct GrownLine {
  /// The line that pays most of that.
  Origin place;
  Amount growth = 0;
  /// The largest first.
  std::vector<GrownCall> calls;
  /// If the line itself reads as before, the nearest edited line that leads to it. That may be the
  /// definition of a constant or a macro, whose name then stands for the function's.
  std::optional<StackFrame> edit;
  /// Only if the function's source reads as before: the bytes of its machine code.
  Change code_size;
  /// What the lines around it cost, with their calls, by their present numbers.
  std::vector<LineDifference> lines_around;
};

/// One box of a flame graph. Those that stand on it follow it.
struct FlameBox {
  std::string function;
  unsigned depth = 0;
  Change cost;
};

/// Where one metric of a total has changed.
struct Growth {
  std::string metric;
  Change total;
  Limit limit;
  /// Without the baseline's lines, each part has only its present cost, and `grown_lines` are just
  /// the most expensive ones.
  bool has_baseline_lines = false;
  /// By `Party`; empty if nothing is known.
  std::vector<Change> parties;
  /// Only of a time, by `Term::part`.
  std::map<std::string, Change> time_parts;
  /// The largest first, in the direction in which the total moved.
  std::vector<GrownLine> grown_lines;
  std::vector<FlameBox> flames;
  /// How much of the growth is waived. Those lines are gone from the list.
  Amount waived = 0;

  [[nodiscard]] bool breaks_cap() const { return limit.is_over_cap(total.after - waived); }
  [[nodiscard]] bool breaks_limit() const {
    return limit.grows_too_much({total.before, total.after - waived}) || breaks_cap();
  }
  /// The change as a share of the baseline, for ranking.
  [[nodiscard]] double impact() const { return impact_of(total); }
};

/// What one case costs under one setting: the median of its repeats.
struct Total {
  std::string program;
  /// Empty for the whole program.
  std::string name;
  std::string setting;
  Metrics metrics;
  /// Empty without one.
  Metrics baseline;
  /// What that is, for people: a commit, a folder or a golden file.
  std::string baseline_name;
  /// If the change edits the workload, whose workload both figures are of: "base" or "head".
  std::string workload;
  /// Empty unless `regression` judges it.
  Limits limits;
  /// The metrics whose repeats differ too much to be judged.
  Strings too_noisy;
  /// See `MeasuredCost::moved`.
  Strings moved;
  /// Whether the repeats differ.
  bool varies = false;
  /// It was measured under `pins_for_totals`.
  bool is_pinned = false;
  /// Of the metric that moved most. Most settings tell the same story, so only the first has it,
  /// and those that fail.
  std::optional<Growth> growth;

  /// Whether `time_metric` has a cap, or has not just followed `instructions`.
  [[nodiscard]] bool has_news_of_time() const {
    const auto impact = [&](const char* metric) {
      return impact_of({baseline.at(metric), metrics.at(metric)});
    };
    return (limits.contains(time_metric) && limits.at(time_metric).max) ||
           (baseline.contains(time_metric) &&
            (std::abs(impact(time_metric) - impact(instructions_metric)) >= 0.02 ||
             (growth && growth->metric == time_metric)));
  }
};

}  // namespace samegrind
