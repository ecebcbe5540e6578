#include "tools/compare/comparison.h"

#include <algorithm>
#include <cmath>

namespace samegrind {
namespace {

/// Student's t for 95% on both sides. Past the table, the first terms of its series do.
double t_quantile(size_t freedom) {
  constexpr std::array table = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306};
  if (freedom <= table.size()) return table.at(freedom - 1);
  const auto n = static_cast<double>(freedom);
  return 1.96 + 2.372 / n + 3.1 / (n * n);
}

}  // namespace

TimeRatio time_ratio_of(std::span<const std::array<double, 2>> rounds) {
  const auto count = static_cast<double>(rounds.size());
  TimeRatio result{.rounds = rounds.size()};
  // In logarithms, so that swapping base and head gives exactly the inverse.
  double mean = 0;
  for (const auto& [base, head] : rounds) {
    mean += std::log(head / base) / count;
    result.seconds = {result.seconds[0] + base / count, result.seconds[1] + head / count};
  }
  double squares = 0;
  for (const auto& [base, head] : rounds) squares += std::pow(std::log(head / base) - mean, 2);
  const double margin = t_quantile(rounds.size() - 1) * std::sqrt(squares / (count - 1) / count);
  result.ratio = std::exp(mean);
  result.low = std::exp(mean - margin);
  result.high = std::exp(mean + margin);
  return result;
}

Sameness Comparison::sameness() const {
  std::optional<Sameness> whole;
  bool calls = false;
  for (const CellComparison& cell : cells) {
    calls = calls || cell.sameness == Sameness::equal_calls;
    if (cell.sameness == Sameness::unstable || cell.sameness == Sameness::equal_calls) continue;
    whole = std::max(whole.value_or(Sameness::identical), cell.sameness);
  }
  return whole.value_or(calls ? Sameness::equal_calls : Sameness::unstable);
}

std::array<uint64_t, 2> Comparison::splits() const {
  std::array<uint64_t, 2> sums{};
  for (const CellComparison& cell : cells)
    sums = {sums[0] + cell.splits[0], sums[1] + cell.splits[1]};
  return sums;
}

Verdict Comparison::verdict() const {
  if (interrupted) return Verdict::incomplete;
  const Sameness all = sameness();
  const bool bytes_count = strict && all == Sameness::equal_content;
  if (has_error(findings) || all == Sameness::different || bytes_count || splits()[1] > splits()[0])
    return Verdict::fail;
  return all == Sameness::unstable ? Verdict::incomplete : Verdict::pass;
}

std::string_view name_of(Sameness sameness) {
  constexpr std::array<std::string_view, 5> names = {"identical", "equal-content", "equal-calls",
                                                     "unstable", "different"};
  return names.at(static_cast<size_t>(sameness));
}

}  // namespace samegrind
