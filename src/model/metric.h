// What can be measured of a program, and how far it may grow.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/difference.h"

namespace samegrind {

constexpr const char* instructions_metric = "instructions";
/// The one metric that is counted from calls, and not from the profiler's events.
constexpr const char* allocations_metric = "allocations";

/// The profiler's name for a count of system calls.
constexpr const char* system_call_event = "sysCount";

/// Values by their metric's name.
using Metrics = std::map<std::string, uint64_t>;

/// samegrind's own metrics, and then the profiler's events, which go by their names.
Strings metric_names();
/// The events whose weighted sum is the metric.
std::vector<std::pair<std::string, uint64_t>> terms_of(std::string_view metric);
/// Whether it comes from a simulated cache or branch predictor, and so follows addresses.
bool is_simulated(std::string_view metric);

/// How far a count may stray from an earlier one: by so much, or by so many percent.
struct Tolerance {
  uint64_t count = 0;
  double percent = 0;

  [[nodiscard]] bool allows(const Change& change) const;
};

/// Where a count lies that is not the same in every run.
struct Range {
  Amount low = 0;
  Amount high = 0;
};

/// How far one metric may grow. With neither `growth` nor `max`, it is off.
struct Limit {
  std::optional<Tolerance> growth;
  /// Growth under this never counts.
  uint64_t floor = 0;
  std::optional<uint64_t> max;

  [[nodiscard]] bool is_on() const { return growth || max; }
  [[nodiscard]] bool grows_too_much(const Change& change) const;
  [[nodiscard]] bool is_over_cap(Amount value) const { return max && value > *max; }
  /// Whether it is broken for some counts within the ranges, and holds for others.
  [[nodiscard]] bool is_undecided(const Range& before, const Range& after) const;
  /// "2%", "0", "5%, from a growth of 1,000".
  [[nodiscard]] std::string growth_text() const;
};

/// By metric.
using Limits = std::map<std::string, Limit>;

constexpr Tolerance usual_growth{.percent = 2};
/// For a program whose suite names none.
Limits usual_limits();

/// What the profiler must be told, to count what these limits are on.
Strings profiler_args_for(const Limits& limits);
/// What is kept of a run under these limits, `instructions` first.
Strings metrics_recorded_for(const Limits& limits);

}  // namespace samegrind
