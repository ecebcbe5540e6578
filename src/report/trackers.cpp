// The formats of services that track benchmarks.
#include "base/escape.h"
#include "base/keys.h"
#include "report/formats.h"
#include "report/json_text.h"
#include "report/totals.h"

namespace samegrind {

namespace {

/// It always has the setting, so that a series goes on when a suite gets another.
std::string series_name(const Total& total) {
  return printable(case_label(total.program, total.name) + " / " + total.setting);
}

const std::vector<Total>& totals_in(const Report& report) {
  static const std::vector<Total> none;
  return report.matrix ? report.matrix->totals : none;
}

}  // namespace

std::string bencher_of(const Report& report) {
  Json json = Json::object();
  for (const Total& total : totals_in(report)) {
    for (const auto& [metric, value] : total.metrics)
      json[series_name(total)][metric] = {{"value", value}};
  }
  return text_of(json);
}

std::string benchmark_action_of(const Report& report) {
  Json json = Json::array();
  for (const Total& total : totals_in(report)) {
    json.push_back({{"name", series_name(total)},
                    {"unit", instructions_metric},
                    {"value", value_or_empty(total.metrics, std::string(instructions_metric))}});
    for (const auto& [metric, value] : total.metrics) {
      // It tells series apart by their names alone.
      if (metric != instructions_metric)
        json.push_back(
            {{"name", series_name(total) + " / " + metric}, {"unit", metric}, {"value", value}});
    }
  }
  return text_of(json);
}

}  // namespace samegrind
