#include "suite/limits.h"

#include <fmt/format.h>

#include "base/phrases.h"
#include "suite/values.h"

namespace samegrind {
namespace {

Limit read_limit(const Yaml& value, const std::string& metric, Expander& expander) {
  const auto expanded = [&](const Yaml& scalar) {
    return Yaml{Yaml::Kind::scalar, scalar.place, expander.text(scalar)};
  };
  const std::string what = "the limit on " + metric;
  if (value.kind != Yaml::Kind::map) {
    std::ignore = value.scalar(what);
    return expanded(value).text == "off" ? Limit{} : Limit{read_tolerance(expanded(value), what)};
  }
  value.allow_only("a limit", {"growth", "floor", "max"});
  Limit limit;
  if (const Yaml* floor = value.find("floor"))
    limit = {usual_growth, read_number(expanded(*floor), "floor", 0, UINT64_MAX)};
  if (const Yaml* growth = value.find("growth"))
    limit.growth = read_tolerance(expanded(*growth), "growth");
  if (const Yaml* max = value.find("max"))
    limit.max = read_number(expanded(*max), "max", 0, UINT64_MAX);
  if (!limit.is_on())
    throw value.error(what + " is empty; give it a growth or a max, or write \"off\"");
  return limit;
}

}  // namespace

void read_limits(const Yaml& value, Expander& expander, Limits& limits) {
  const Strings names = metric_names();
  for (const auto& [metric, limit] : value.map("limits")) {
    if (metric.text == "sysTime" || metric.text == "sysCpuTime")
      throw metric.error(metric.text +
                         " is a time, which never repeats; limit system-calls instead");
    if (!is_among(metric.text, names))
      throw metric.error(fmt::format("unknown metric {}{}", in_quotes(metric.text),
                                     suggestion(metric.text, names)));
    limits[metric.text] = read_limit(limit, metric.text, expander);
  }
}

}  // namespace samegrind
