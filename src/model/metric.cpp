#include "model/metric.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/phrases.h"

namespace samegrind {
namespace {

// The sizes are fixed, since Callgrind would take the host's. gungraun and CodSpeed use the same.
constexpr std::string_view caches =
    "--cache-sim=yes --I1=32768,8,64 --D1=32768,8,64 --LL=8388608,16,64";
constexpr std::string_view branches = "--branch-sim=yes";
constexpr std::string_view system_calls = "--collect-systime=yes";

struct MetricInfo {
  std::string_view name;
  /// As "EVENT" or "FACTOR*EVENT".
  std::string_view terms;
  std::string_view options;
};

constexpr auto known_metrics = std::to_array<MetricInfo>({
    {instructions_metric, "Ir", ""},
    {allocations_metric, "", ""},
    {time_metric, "", ""},
    // An access costs 1 if the first level has it, 5 if the last has, and 35 otherwise.
    {"cycles", "Ir Dr Dw 4*I1mr 4*D1mr 4*D1mw 30*ILmr 30*DLmr 30*DLmw", caches},
    {"l1-misses", "I1mr D1mr D1mw", caches},
    {"ll-misses", "ILmr DLmr DLmw", caches},
    {"branch-misses", "Bcm Bim", branches},
    {"system-calls", "sysCount", system_calls},
});

struct EventFamily {
  std::string_view events;
  std::string_view options;
  std::string_view more_options;
};

constexpr auto event_families = std::to_array<EventFamily>({
    {"Ir", "", ""},
    {"Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw", caches, ""},
    {"ILdmr DLdmr DLdmw", caches, "--simulate-wb=yes"},
    {"AcCost1 SpLoss1 AcCost2 SpLoss2", caches, "--cacheuse=yes"},
    {"Bc Bcm Bi Bim", branches, ""},
    {"Ge", "--collect-bus=yes", ""},
    {"sysCount", system_calls, ""},
});

const MetricInfo* metric_info(std::string_view metric) {
  const auto* found = std::ranges::find_if(
      known_metrics, [&](const MetricInfo& info) { return info.name == metric; });
  return found != known_metrics.end() ? found : nullptr;
}

Strings options_of_metric(std::string_view metric) {
  if (const MetricInfo* known = metric_info(metric)) return split(known->options, " ");
  for (const EventFamily& family : event_families) {
    if (is_among(metric, split(family.events, " ")))
      return split(fmt::format("{} {}", family.options, family.more_options), " ");
  }
  return {};
}

}  // namespace

Strings metric_names() {
  Strings names;
  for (const MetricInfo& metric : known_metrics) names.emplace_back(metric.name);
  for (const EventFamily& family : event_families) {
    for (const std::string& event : split(family.events, " ")) names.push_back(event);
  }
  return names;
}

std::vector<Term> terms_of(std::string_view metric, const Strings& events) {
  // The weights of time are picoseconds. engine/counter/prices.c has the counter's other prices.
  if (metric == time_metric && std::ranges::any_of(events, is_price))
    return {{"Ir", 125, "instructions"},
            {"Copied", -100, "instructions"},
            {"memNs", 1000, "cache misses"},
            {"sysNs", 1000, "system calls"},
            {"sleepNs", 1000, "sleeps"}};
  if (metric == time_metric)
    return {{"Ir", 125, "instructions"},    {"D1mr", 1000, "cache misses"},
            {"D1mw", 1000, "cache misses"}, {"DLmr", 4000, "cache misses"},
            {"DLmw", 4000, "cache misses"}, {"sysCount", 500000, "system calls"}};
  const MetricInfo* known = metric_info(metric);
  std::vector<Term> terms;
  for (const std::string& term : split(known != nullptr ? known->terms : metric, " ")) {
    const Strings parts = split(term, "*");
    terms.push_back(
        {parts.back(), term_units * static_cast<int64_t>(parse_number(parts.front()).value_or(1))});
  }
  return terms;
}

bool follows_addresses(std::string_view metric) {
  return metric == instructions_metric || metric == time_metric ||
         is_among("--cache-sim=yes", options_of_metric(metric));
}

bool is_price(std::string_view event) { return is_among(event, {"memNs", "sysNs", "sleepNs"}); }

bool Tolerance::allows(const Change& change) const {
  return change.size() <= count || static_cast<double>(change.size()) * 100 <=
                                       percent * static_cast<double>(magnitude(change.before));
}

bool Limit::grows_too_much(const Change& change) const {
  return growth && change.after > change.before && change.size() >= floor &&
         !growth->allows(change);
}

bool Limit::is_undecided(const Range& before, const Range& after) const {
  const auto breaks = [&](const Change& change) {
    return grows_too_much(change) || is_over_cap(change.after);
  };
  return breaks({before.low, after.high}) && !breaks({before.high, after.low});
}

std::string Limit::growth_text() const {
  if (!growth) return "";
  const std::string text =
      growth->percent > 0 ? fmt::format("{}%", growth->percent) : with_commas(growth->count);
  return floor == 0 ? text : fmt::format("{} or {}, whichever is more", text, with_commas(floor));
}

Limits usual_limits() {
  return {{instructions_metric, {usual_growth}},
          {time_metric, {Tolerance{.percent = 10}, time_floor, std::nullopt, true}}};
}

Strings profiler_args_for_time() { return split(fmt::format("{} {}", caches, system_calls), " "); }

Strings profiler_args_for(const Limits& limits) {
  Strings args;
  for (const auto& [metric, limit] : limits) {
    for (const std::string& option : limit.is_on() ? options_of_metric(metric) : Strings()) {
      if (!is_among(option, args)) args.push_back(option);
    }
  }
  return args;
}

Strings metrics_recorded_for(const Limits& limits) {
  const Strings args = profiler_args_for(limits);
  Strings metrics;
  for (const std::string& metric : metric_names()) {
    const Strings options = options_of_metric(metric);
    const bool is_counted = options.empty() || is_among(options.back(), args);
    if (is_counted && (metric_info(metric) != nullptr || limits.contains(metric)))
      metrics.push_back(metric);
  }
  return metrics;
}

}  // namespace samegrind
