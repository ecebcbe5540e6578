#include "profile/tally.h"

#include <algorithm>

#include "model/function_names.h"

namespace samegrind {
namespace {

Strings events_to_tally(std::span<const Profile> profiles, TallyEvents which) {
  Totals all;
  for (const Profile& profile : profiles) {
    for (const std::string& event : totals_of(profile).events) {
      if (!is_time_event(event)) all.column_of(event);
    }
  }
  if (which == TallyEvents::instructions) all.events.resize(1);
  return all.events;
}

class Tallier {
 public:
  Tallier(Tally& tally, const Profile& profile, const Part& part)
      : tally_(tally), profile_(profile), part_(part) {
    for (const std::string& event : tally.events) {
      const auto it = std::find(part.events.begin(), part.events.end(), event);
      columns_.push_back(static_cast<size_t>(it - part.events.begin()));
    }
  }

  void add(const Block& block, bool with_sites) {
    FunctionTally& function = tally_.functions[key_of(profile_, block.function)];
    function.self.resize(columns_.size());
    for (size_t i = block.first_record; i < block.end_record; ++i) {
      const Record& record = part_.records[i];
      if (record.kind == Record::Kind::call) {
        const Target& target = part_.targets[record.target];
        function.calls[key_of(profile_, target.function)] += target.count;
      } else if (record.kind == Record::Kind::self) {
        add_costs(i, function.self);
        if (with_sites) add_costs(i, function.sites[site_of(profile_, record.place)]);
      }
    }
  }

 private:
  void add_costs(size_t record, Costs& sum) const {
    const std::span<const uint64_t> costs = part_.costs_of(record);
    sum.resize(columns_.size());
    for (size_t e = 0; e < columns_.size(); ++e) {
      if (columns_[e] < costs.size()) sum[e] += costs[columns_[e]];
    }
  }

  Tally& tally_;
  const Profile& profile_;
  const Part& part_;
  std::vector<size_t> columns_;
};

void count_incoming_calls(Tally& tally) {
  for (auto& [key, function] : tally.functions) function.called = 0;
  for (const auto& [key, function] : tally.functions) {
    for (const auto& [callee, count] : function.calls) {
      const auto it = tally.functions.find(callee);
      if (it != tally.functions.end()) it->second.called += count;
    }
  }
}

}  // namespace

FunctionKey key_of(const Profile& profile, const FunctionId& id) {
  return {without_context(profile.names[id.name]), profile.names[id.object],
          profile.names[id.file]};
}

Site site_of(const Profile& profile, const Place& place) {
  return {place.position.address, profile.names[place.file], place.position.line,
          profile.names[place.inlined]};
}

Tally tally_of(std::span<const Profile> profiles, TallyEvents events,
               const ObjectFilter& with_sites) {
  return tally_of(profiles, events_to_tally(profiles, events), with_sites);
}

Tally tally_of(std::span<const Profile> profiles, const Strings& events,
               const ObjectFilter& with_sites) {
  Tally tally{events};
  for (const Profile& profile : profiles) {
    tally.signed_costs = tally.signed_costs || profile.signed_costs;
    for (const Part& part : profile.parts) {
      Tallier tallier(tally, profile, part);
      for (const Block& block : part.blocks) {
        tallier.add(block, with_sites(profile.names[block.function.object]));
      }
    }
  }
  count_incoming_calls(tally);
  return tally;
}

Tally restricted_to(const Tally& tally, const ObjectFilter& keep) {
  Tally result{tally.events, tally.signed_costs};
  for (const auto& [key, function] : tally.functions) {
    if (!keep(key.object)) continue;
    FunctionTally& kept = result.functions.emplace(key, function).first->second;
    std::erase_if(kept.calls, [&](const auto& call) { return !keep(call.first.object); });
  }
  count_incoming_calls(result);
  return result;
}

}  // namespace samegrind
