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
/// In nanoseconds, on the imaginary machine of docs/reference/time.md.
constexpr const char* time_metric = "estimated-time";

/// The profiler's name for a count of system calls.
constexpr const char* system_call_event = "sysCount";

/// Values by their metric's name.
using Metrics = std::map<std::string, uint64_t>;

/// samegrind's own metrics, and then the profiler's events, which go by their names.
Strings metric_names();

/// A metric is a weighted sum of events.
struct Term {
  std::string event;
  /// In `term_units`.
  int64_t weight = 0;
  /// Only of a time: what it is spent on.
  std::string_view part;
};
constexpr int64_t term_units = 1000;
/// `events` are those of the profiles, which tell the engine.
std::vector<Term> terms_of(std::string_view metric, const Strings& events);
/// Whether it can change because data lies elsewhere.
bool follows_addresses(std::string_view metric);
/// Whether only the counter has the event, and only for its estimate of time.
bool is_price(std::string_view event);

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
  /// It is the limit on time that applies unasked, so a baseline may lack its metric.
  bool is_default = false;

  [[nodiscard]] bool is_on() const { return growth || max; }
  [[nodiscard]] bool grows_too_much(const Change& change) const;
  [[nodiscard]] bool is_over_cap(Amount value) const { return max && value > *max; }
  /// Whether it is broken for some counts within the ranges, and holds for others.
  [[nodiscard]] bool is_undecided(const Range& before, const Range& after) const;
  /// "2%", "0", "5% or 1,000, whichever is more".
  [[nodiscard]] std::string growth_text() const;
};

/// By metric.
using Limits = std::map<std::string, Limit>;

constexpr Tolerance usual_growth{.percent = 2};
/// A few lines of memory can cost so many nanoseconds, so it is the `floor` of a time without one.
constexpr uint64_t time_floor = 1000;
/// For a program whose suite names none.
Limits usual_limits();

/// What the profiler must be told, to count what these limits are on, but for time.
Strings profiler_args_for(const Limits& limits);
/// The same for time, which a suite need not name.
Strings profiler_args_for_time();
/// What is kept of a run under these limits, `instructions` first.
Strings metrics_recorded_for(const Limits& limits);

}  // namespace samegrind
