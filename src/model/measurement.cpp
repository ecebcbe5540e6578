#include "model/measurement.h"

#include <algorithm>
#include <iterator>

namespace samegrind {

OwnCode OwnCode::joined_with(const OwnCode& other) const {
  OwnCode both;
  std::set_union(objects.begin(), objects.end(), other.objects.begin(), other.objects.end(),
                 std::back_inserter(both.objects));
  return both;
}

Measurements usable_among(std::span<const Measurement> runs) {
  Measurements usable;
  for (const Measurement& run : runs) {
    if (run.usable) usable.push_back(&run);
  }
  return usable;
}

bool any_threaded(const Measurements& runs) {
  return std::any_of(runs.begin(), runs.end(), std::mem_fn(&Measurement::threaded));
}

OwnCode own_code_of(const Measurements& runs) {
  OwnCode own;
  for (const Measurement* run : runs) own = own.joined_with(run->own);
  return own;
}

std::vector<Measurements> by_setting(const Measurements& runs) {
  std::vector<Measurements> settings;
  for (const Measurement* run : runs) {
    if (settings.empty() || settings.back()[0]->setting != run->setting) settings.emplace_back();
    settings.back().push_back(run);
  }
  return settings;
}

}  // namespace samegrind
