// A failure is fixed only by a night on which it could have shown. Nights that did not run its
// program or setting, or had its check off or waived, neither end a spell nor begin one.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "base/keys.h"
#include "base/lists.h"
#include "model/case.h"
#include "tools/history/history.h"

namespace samegrind {
namespace {

constexpr size_t most_plotted = 90;
constexpr size_t most_rated = 30;

/// Whether a night without this failure shows that it is gone.
bool clears(const Night& night, const Failure& failure) {
  const auto ran = [&](const std::string& setting) { return is_among(setting, night.settings); };
  const auto casts_doubt = [&](const Failure& other) {
    return other.program == failure.program && other.check == failure.check &&
           (other.function == failure.function || other.function.empty() ||
            failure.function.empty());
  };
  if (!std::ranges::all_of(failure.settings, ran) ||
      std::ranges::any_of(night.failures, casts_doubt))
    return false;
  const ProgramNight* program = find_value(night.programs, failure.program);
  return failure.program.empty() ||
         (program != nullptr && is_among(failure.check, program->judged));
}

/// `failed` has the failure of each night on which there was one.
void tell_story(const std::map<size_t, const Failure*>& failed, Trends& trends) {
  const size_t tonight = trends.nights.size() - 1;
  const size_t latest = failed.rbegin()->first;
  FailureStory story{*failed.rbegin()->second};
  const Failure* known = failed.begin()->second;
  std::optional<size_t> passed;
  bool in_spell = false;
  size_t spells = 0;
  for (size_t night = 0; night <= tonight; ++night) {
    if (const auto it = failed.find(night); it != failed.end()) {
      known = it->second;
      if (!in_spell) story = {story.failure, night, 0, passed, spells++};
      ++story.failed_nights;
      in_spell = true;
    } else if (clears(trends.nights[night], *known)) {
      if (night == tonight && in_spell) trends.fixed.push_back(story);
      passed = night;
      in_spell = false;
    }
  }
  if (latest == tonight) {
    (story.since == tonight ? trends.fresh : trends.lasting).push_back(story);
  } else if (in_spell &&
             (latest + 1 == tonight || trends.nights[tonight].programs.contains(known->program))) {
    trends.unchecked.push_back(story);
  }
}

void tell_stories(Trends& trends) {
  std::map<Strings, std::map<size_t, const Failure*>> failed;
  for (size_t night = 0; night < trends.nights.size(); ++night) {
    for (const Failure& failure : trends.nights[night].failures) {
      if (failure.level == Level::error)
        failed[{failure.program, failure.check, failure.function}][night] = &failure;
    }
  }
  for (const auto& [key, nights] : failed) tell_story(nights, trends);
  std::ranges::stable_sort(trends.lasting, std::greater(), &FailureStory::since);
}

std::string first_setting(const Night& night) {
  return night.settings.empty() ? "" : night.settings[0];
}

/// Of one program, or of all if there is no name.
Series series_of(const Trends& trends, const std::optional<std::string>& name) {
  Series series;
  // Each fact's last value, so that a change is seen across nights that lack the fact.
  std::map<std::pair<std::string, std::string>, std::string> last;
  for (size_t i = 0; i < trends.nights.size(); ++i) {
    const Night& night = trends.nights[i];
    Strings changes;
    const auto see = [&](const std::string& subject, const std::string& fact,
                         const std::string& now) {
      if (now.empty()) return;
      const std::string old = std::exchange(last[{subject, fact}], now);
      if (!old.empty() && old != now)
        add_once(changes, fmt::format("{}: {} -> {}", fact, old, now));
    };
    std::optional<uint64_t> value;
    for (const auto& [fact, text] : night.provenance.machine.facts()) see("", fact, text);
    if (!name) {
      value = 0;
      for (const auto& [program, found] : night.programs) {
        see(program, "compiler", found.compiler);
        *value += found.splits;
      }
    } else if (const ProgramNight* found = find_value(night.programs, *name)) {
      see(*name, "compiler", found->compiler);
      // Another first setting's costs would look like a change.
      if (first_setting(night) == first_setting(trends.nights.back())) value = found->own_cost;
    }
    if (i < trends.first_plotted) continue;
    if (!changes.empty()) series.changes[series.values.size()] = changes;
    series.values.push_back(value);
  }
  return series;
}

/// Steps that were over the limit were seen when they came, and those that came with another
/// toolchain are not the program's, so a drift begins after the last of either.
std::optional<Drift> drift_in(const Series& series, const Limit& limit) {
  std::optional<size_t> lowest;
  std::optional<uint64_t> previous;
  for (size_t i = 0; i < series.values.size(); ++i) {
    if (series.changes.contains(i)) lowest.reset();
    const std::optional<uint64_t>& value = series.values[i];
    if (!value) continue;
    if (!lowest || value <= series.values[*lowest] ||
        limit.grows_too_much({previous.value_or(*value), *value}))
      lowest = i;
    previous = value;
  }
  if (!lowest || !series.values.back()) return std::nullopt;
  const Change change{series.values[*lowest].value_or(0), series.values.back().value_or(0)};
  return limit.grows_too_much(change) ? std::optional(Drift{*lowest, change}) : std::nullopt;
}

void follow_totals(Trends& trends) {
  const Night& tonight = trends.nights.back();
  std::map<std::tuple<std::string, std::string, std::string>, std::map<size_t, uint64_t>> values;
  for (size_t i = trends.first_plotted; i < trends.nights.size(); ++i) {
    for (const Total& total : trends.nights[i].totals) {
      if (total.setting != first_setting(tonight)) continue;
      for (const auto& [metric, value] : total.metrics)
        values[{total.program, total.name, metric}][i - trends.first_plotted] = value;
    }
  }
  for (const Total& total : tonight.totals) {
    for (const auto& [metric, value] :
         total.setting == first_setting(tonight) ? total.metrics : Metrics()) {
      if (metric != instructions_metric && !total.limits.contains(metric)) continue;
      const std::string label = case_label(total.program, total.name);
      Series series = series_of(trends, tonight.programs.contains(label) ? label : total.program);
      series.values.assign(series.values.size(), std::nullopt);
      for (const auto& [night, earlier] : values[{total.program, total.name, metric}])
        series.values[night] = earlier;
      Limit limit = value_or_empty(total.limits, metric);
      if (!limit.growth) limit.growth = usual_growth;
      std::optional<Drift> drift = drift_in(series, limit);
      if (drift) drift->since += trends.first_plotted;
      trends.totals.push_back({total.program, total.name, metric, std::move(series), drift});
    }
  }
  const auto size = [](const TotalTrend& trend) {
    return trend.drift ? impact_of(trend.drift->change) : 0;
  };
  std::ranges::stable_sort(trends.totals, std::greater(), size);
}

FlakeRate flakes_of(const Trends& trends, const std::string& program) {
  uint64_t flaky = 0;
  uint64_t cells = 0;
  std::optional<size_t> last;
  for (size_t i = 0; i < trends.nights.size(); ++i) {
    const ProgramNight* night = find_value(trends.nights[i].programs, program);
    if (night != nullptr && night->flaky_cells > 0) last = i;
    if (night == nullptr || i + trends.rated_nights < trends.nights.size()) continue;
    flaky += night->flaky_cells;
    cells += night->cells;
  }
  FlakeRate rate = flake_rate(flaky, cells);
  rate.last_flaked = last;
  return rate;
}

}  // namespace

FlakeRate flake_rate(uint64_t flaky, uint64_t cells) {
  FlakeRate result{flaky, cells};
  if (cells == 0) return result;
  constexpr double z = 1.959964;
  const auto n = static_cast<double>(cells);
  const double p = result.rate();
  const double centre = p + z * z / (2 * n);
  const double spread = z * std::sqrt(p * (1 - p) / n + z * z / (4 * n * n));
  result.low = flaky == 0 ? 0 : (centre - spread) / (1 + z * z / n);
  result.high = flaky == cells ? 1 : (centre + spread) / (1 + z * z / n);
  return result;
}

Trends trends_of(std::vector<Night> nights) {
  Trends trends{std::move(nights)};
  const size_t count = trends.nights.size();
  trends.first_plotted = count - std::min(count, most_plotted);
  trends.rated_nights = std::min(count, most_rated);
  tell_stories(trends);
  follow_totals(trends);
  trends.splits = series_of(trends, std::nullopt);
  for (const auto& [name, night] : trends.nights.back().programs)
    trends.programs.push_back({name, flakes_of(trends, name), series_of(trends, name)});
  std::ranges::stable_sort(trends.programs,
                           [](auto& a, auto& b) { return a.flakes.rate() > b.flakes.rate(); });
  return trends;
}

}  // namespace samegrind
