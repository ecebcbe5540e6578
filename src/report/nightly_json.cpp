#include "report/json_text.h"

namespace samegrind {
namespace {

Json json_of_night(const Night& night) {
  Json object = {{"date", day_of(night.provenance.started)}};
  if (!night.provenance.commit.empty()) object["commit"] = night.provenance.commit;
  return object;
}

Json json_of_stories(const std::vector<FailureStory>& stories, const Trends& trends) {
  Json array = Json::array();
  for (const FailureStory& story : stories) {
    const Failure& failure = story.failure;
    Json object = {{"check", failure.check}, {"message", failure.message}};
    if (!failure.program.empty()) object["program"] = failure.program;
    if (!failure.function.empty()) object["function"] = failure.function;
    if (!failure.settings.empty()) object["settings"] = failure.settings;
    object["since"] = json_of_night(trends.nights[story.since]);
    if (story.last_passed) object["last_passed"] = json_of_night(trends.nights[*story.last_passed]);
    object["failed_nights"] = story.failed_nights;
    object["earlier_spells"] = story.earlier_spells;
    array.push_back(std::move(object));
  }
  return array;
}

}  // namespace

Json json_value_of(const Trends& trends) {
  Json json = {{"new", json_of_stories(trends.fresh, trends)},
               {"fixed", json_of_stories(trends.fixed, trends)},
               {"still_failing", json_of_stories(trends.lasting, trends)},
               {"not_checked", json_of_stories(trends.unchecked, trends)}};
  for (size_t i = 0; i < trends.splits.values.size(); ++i) {
    const Night& stored = trends.nights[trends.first_plotted + i];
    Json night = json_of_night(stored);
    night["toolchain"] = stored.provenance.machine.facts();
    night["split_functions"] = trends.splits.values[i].value_or(0);
    if (trends.splits.changes.contains(i)) night["toolchain_changes"] = trends.splits.changes.at(i);
    json["nights"].push_back(std::move(night));
  }
  for (const auto& [name, flakes, costs] : trends.programs) {
    Json program = {{"program", name}, {"cells", flakes.cells}, {"flaky_cells", flakes.flaky}};
    if (flakes.cells > 0)
      program["flake_rate"] = {{"rate", flakes.rate()}, {"low", flakes.low}, {"high", flakes.high}};
    for (const std::optional<uint64_t>& value : costs.values)
      program["own_instructions"].push_back(value ? Json(*value) : Json());
    json["programs"].push_back(std::move(program));
  }
  for (const TotalTrend& trend : trends.totals) {
    Json total = {{"program", trend.program}};
    if (!trend.name.empty()) total["name"] = trend.name;
    total["metric"] = trend.metric;
    for (const std::optional<uint64_t>& value : trend.series.values)
      total["values"].push_back(value ? Json(*value) : Json());
    if (trend.drift) total["drifts_since"] = json_of_night(trends.nights[trend.drift->since]);
    json["measurements"].push_back(std::move(total));
  }
  return json;
}

}  // namespace samegrind
