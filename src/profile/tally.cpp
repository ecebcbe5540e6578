#include "profile/tally.h"

#include <algorithm>
#include <span>

#include "model/function_names.h"

namespace samegrind {
namespace {

class Tallier {
 public:
  Tallier(Tally& tally, const Profile& profile, const Part& part)
      : tally_(tally), profile_(profile), part_(part) {
    for (const std::string& event : tally.events) {
      const auto it = std::find(part.events.begin(), part.events.end(), event);
      columns_.push_back(static_cast<size_t>(it - part.events.begin()));
    }
  }

  void add(const Block& block, TallyDetail detail) {
    FunctionTally& function = tally_.functions[key_of(profile_, block.function)];
    function.self.resize(columns_.size());
    for (size_t i = block.first_record; i < block.end_record; ++i) {
      const Record& record = part_.records[i];
      if (record.kind == Record::Kind::self) {
        add_costs(i, function.self);
        if (detail >= TallyDetail::sites)
          add_costs(i, function.sites[site_of(profile_, record.place)]);
        continue;
      }
      const Target& target = part_.targets[record.target];
      if (record.kind == Record::Kind::call) {
        const FunctionKey callee = key_of(profile_, target.function);
        add_call(i, target, function.calls[callee]);
        if (detail == TallyDetail::flow)
          add_call(i, target, function.call_sites[{site_of(profile_, record.place), callee}]);
      } else if (detail == TallyDetail::flow && target.count != 0) {
        JumpTally& jump = function.jumps[site_of(profile_, record.place)];
        jump.conditional = record.kind == Record::Kind::conditional_jump;
        jump.taken[target.position.address] += target.count;
      }
    }
  }

 private:
  void add_call(size_t record, const Target& target, CallTally& sum) const {
    const std::span<const uint64_t> costs = part_.costs_of(record);
    sum.count += target.count;
    if (target.through_stub) sum.through_stubs += target.count;
    if (columns_[0] < costs.size()) sum.cost += costs[columns_[0]];
    sum.further_costs.resize(columns_.size() - 1);
    for (size_t e = 1; e < columns_.size(); ++e) {
      if (columns_[e] < costs.size()) sum.further_costs[e - 1] += costs[columns_[e]];
    }
  }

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
    for (const auto& [callee, call] : function.calls) {
      const auto it = tally.functions.find(callee);
      if (it != tally.functions.end()) it->second.called += call.count;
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

Strings counted_events(std::span<const Profile> profiles) {
  Totals all;
  for (const Profile& profile : profiles) {
    for (const Part& part : profile.parts) {
      for (const std::string& event : part.events) {
        if (!is_time_event(event)) all.column_of(event);
      }
    }
  }
  if (all.events.empty()) all.events.resize(1);
  return all.events;
}

Strings first_event(std::span<const Profile> profiles) { return {counted_events(profiles)[0]}; }

Tally tally_of(std::span<const Profile> profiles, const Strings& events,
               const ObjectFilter& in_detail, TallyDetail detail) {
  Tally tally{events};
  for (const Profile& profile : profiles) {
    tally.signed_costs = tally.signed_costs || profile.signed_costs;
    for (const Part& part : profile.parts) {
      Tallier tallier(tally, profile, part);
      for (const Block& block : part.blocks) {
        tallier.add(block,
                    in_detail(profile.names[block.function.object]) ? detail : TallyDetail::sums);
      }
    }
  }
  count_incoming_calls(tally);
  return tally;
}

Tally whole_tally_of(std::span<const Profile> profiles, const Strings& events) {
  return tally_of(
      profiles, events, [](std::string_view) { return true; }, TallyDetail::flow);
}

Tally restricted_to(const Tally& tally, const ObjectFilter& keep) {
  Tally result{tally.events, tally.signed_costs};
  for (const auto& [key, function] : tally.functions) {
    if (!keep(key.object)) continue;
    FunctionTally& kept = result.functions.emplace(key, function).first->second;
    for (const auto& [callee, call] : kept.calls)
      kept.dropped_cost += keep(callee.object) ? 0 : call.cost;
    std::erase_if(kept.calls, [&](const auto& call) { return !keep(call.first.object); });
  }
  count_incoming_calls(result);
  return result;
}

}  // namespace samegrind
