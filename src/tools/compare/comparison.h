// All that `compare` found, ready for any renderer.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"

namespace samegrind {

/// How alike the profiles of one cell are under two profilers, from the most alike.
enum class Sameness {
  identical,
  equal_content,
  /// With threads, only the calls of own code can be compared.
  equal_calls,
  /// The program differs between its own repeats, so nothing can be said.
  unstable,
  different,
};

struct CellComparison {
  std::string program;
  std::string setting;
  Sameness sameness = Sameness::identical;
  /// Base, then head.
  std::array<uint64_t, 2> splits{};
  std::array<std::string, 2> profiles;
  /// Only for `different`.
  bool own_code_differs = false;
  std::optional<Difference> difference;
  /// Where the program prints something else, as lines of a diff.
  Strings printed;
};

/// The head's time over the base's, with its interval of 95%.
struct TimeRatio {
  double ratio = 1;
  double low = 1;
  double high = 1;
  size_t rounds = 0;
  /// The mean seconds of a round.
  std::array<double, 2> seconds{};
};

/// From the seconds of base and head in each of two or more rounds.
TimeRatio time_ratio_of(std::span<const std::array<double, 2>> rounds);

struct Comparison {
  std::array<std::string, 2> paths;
  std::array<std::string, 2> versions;
  /// The path of Callgrind's binary if both launchers load the same; otherwise empty.
  std::string shared_tool;
  unsigned repeats = 0;
  std::vector<CellComparison> cells;
  std::optional<TimeRatio> time;
  /// Of runs that failed.
  Findings findings;
  Strings notices;
  /// Whether anything but equal bytes is a difference.
  bool strict = false;
  bool interrupted = false;

  /// The worst of any cell that could be compared.
  [[nodiscard]] Sameness sameness() const;
  [[nodiscard]] std::array<uint64_t, 2> splits() const;
  [[nodiscard]] Verdict verdict() const;
};

std::string_view name_of(Sameness sameness);

}  // namespace samegrind
