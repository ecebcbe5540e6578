#include "profile/profile.h"

#include <algorithm>
#include <set>

#include "model/metric.h"

namespace samegrind {

void Part::rewrite(Block& block, const std::function<void(Record&)>& change) {
  Records changed;
  RecordRange range;
  size_t width = 0;
  for (Record record : records_of(block)) {
    change(record);
    changed.add(range, record);
    width = std::max(width, record.costs.size());
  }
  block.records = {};
  for (const Record& record : changed.read(range, width)) records.add(block.records, record);
}

bool Profile::has_costs() const {
  return std::ranges::any_of(
      parts, [](const Part& part) { return std::ranges::any_of(part.totals, std::identity()); });
}

bool Profile::has_threads() const {
  if (std::ranges::any_of(parts, [](const Part& part) { return part.thread > 1; })) return true;
  // Where the threads share one dump, only glibc's entry point of a thread gives them away.
  return !parts.empty() && parts.front().thread == 0 && is_among("start_thread", names);
}

size_t column_among(const Strings& events, const std::string& event) {
  return static_cast<size_t>(std::ranges::find(events, event) - events.begin());
}

size_t Totals::column_of(const std::string& event) {
  const size_t column = column_among(events, event);
  if (column == events.size()) {
    events.push_back(event);
    costs.push_back(0);
  }
  return column;
}

Totals totals_of(const Profile& profile) {
  Totals totals;
  for (const Part& part : profile.parts) {
    for (size_t i = 0; i < part.totals.size(); ++i) {
      const size_t column = totals.column_of(part.events[i]);
      totals.costs[column] += profile.amount(part.totals[i]);
    }
  }
  return totals;
}

Strings objects_of(const Profile& profile) {
  std::set<NameId> ids;
  for (const Part& part : profile.parts) {
    for (const Block& block : part.blocks) ids.insert(block.function.object);
  }
  Strings objects;
  for (const NameId id : ids) objects.push_back(profile.names[id]);
  std::ranges::sort(objects);
  return objects;
}

bool is_time_event(std::string_view event) {
  return event == "sysTime" || event == "sysCpuTime" || is_price(event);
}

}  // namespace samegrind
