// What the history keeps of each night, and what a series of them shows.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/results.h"
#include "model/total.h"

namespace samegrind {

/// The findings of one night that count as the same fault.
struct Failure {
  /// Empty for a fault of the suite as a whole.
  std::string program;
  std::string check;
  /// Only where each function fails by itself.
  std::string function;
  /// Below an error it is no failure, but no proof that the fault is gone either.
  Level level = Level::error;
  /// Of the first of them.
  std::string message;
  /// Also those that it was compared with. Without any, all.
  Strings settings;
};

struct ProgramNight {
  std::string compiler;
  /// The checks that could have failed it.
  Strings judged;
  /// The cells whose repeats were compared, and those in which they disagreed.
  uint64_t cells = 0;
  uint64_t flaky_cells = 0;
  uint64_t splits = 0;
  /// The median under the first setting.
  std::optional<uint64_t> own_cost;
};

struct Night {
  Provenance provenance;
  /// In the suite's order.
  Strings settings;
  uint64_t runs = 0;
  std::map<std::string, ProgramNight> programs;
  std::vector<Failure> failures;
  /// Only their names and metrics are stored.
  std::vector<Total> totals;
};

/// A failure and its past. The numbers are indexes into `Trends::nights`.
struct FailureStory {
  Failure failure;
  /// The first night of its latest spell, how many nights it failed in that, and the last night
  /// before on which it passed.
  size_t since = 0;
  size_t failed_nights = 0;
  std::optional<size_t> last_passed;
  size_t earlier_spells = 0;
};

struct FlakeRate {
  uint64_t flaky = 0;
  uint64_t cells = 0;
  /// Wilson's 95% interval.
  double low = 0;
  double high = 1;
  std::optional<size_t> last_flaked;

  [[nodiscard]] double rate() const {
    return cells == 0 ? 0 : static_cast<double>(flaky) / static_cast<double>(cells);
  }
};

/// One value for each night from `Trends::first_plotted` on.
struct Series {
  std::vector<std::optional<uint64_t>> values;
  /// What changed in the toolchain, by index into `values`.
  std::map<size_t, Strings> changes;
};

struct ProgramTrend {
  std::string program;
  FlakeRate flakes;
  Series own_cost;
};

/// A total that has grown past its limit in steps that were each within it.
struct Drift {
  /// The index of the night on which it was lowest.
  size_t since = 0;
  Change change;
};

/// One metric of one unit of work, under the first setting.
struct TotalTrend {
  std::string program;
  std::string name;
  std::string metric;
  Series series;
  std::optional<Drift> drift;
};

struct Trends {
  /// The oldest first; the last is tonight.
  std::vector<Night> nights;
  std::vector<FailureStory> fresh;
  std::vector<FailureStory> fixed;
  std::vector<FailureStory> lasting;
  /// Those that have not been seen to pass since, but tonight were waived or not checked.
  std::vector<FailureStory> unchecked;
  /// The flakiest first.
  std::vector<ProgramTrend> programs;
  /// Those that drift come first.
  std::vector<TotalTrend> totals;
  Series splits;
  size_t first_plotted = 0;
  size_t rated_nights = 0;
};

}  // namespace samegrind
