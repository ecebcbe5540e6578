#include "profile/tally.h"

#include <algorithm>
#include <deque>

#include "model/function_names.h"

namespace samegrind {
namespace {

/// A part, and where it has each of the tally's events.
struct TalliedPart {
  const Profile& profile;
  const Part& part;
  std::vector<size_t> columns;
};

using TalliedBlocks = std::vector<std::pair<const TalliedPart*, const Block*>>;

Site site_of(const Profile& profile, const Place& place) {
  return {place.position.address, profile.names[place.file], place.position.line,
          profile.names[place.inlined]};
}

class Tallier {
 public:
  Tallier(size_t events, const SiteRule& rule) : events_(events), rule_(rule), sites_(events) {}

  FunctionTally tally(const FunctionKey& key, const TalliedBlocks& blocks, TallyDetail detail) {
    FunctionTally function{Costs(events_)};
    uint64_t start = UINT64_MAX;
    for (const auto& [in, block] : blocks) {
      for (const Record& record : in->part.records_of(*block)) {
        start = std::min(start, record.place.position.address);
        if (record.kind != Record::Kind::self) {
          add_target(*in, record, detail, function);
        } else {
          add_costs(*in, record.costs,
                    detail == TallyDetail::sums ? function.self.data()
                                                : sites_.sums_at(in->profile, record.place));
        }
      }
    }
    // This name stands for code at unrelated addresses.
    const bool is_folded = key.name == "???" && rule_.addresses == SiteRule::Addresses::offsets;
    function.sites =
        sites_.take(is_folded ? SiteRule{rule_.lines, SiteRule::Addresses::none} : rule_, start);
    for (const auto& [site, costs] : function.sites) {
      for (size_t e = 0; e < events_; ++e) function.self[e] += costs[e];
    }
    return function;
  }

 private:
  void add_target(const TalliedPart& in, const Record& record, TallyDetail detail,
                  FunctionTally& function) const {
    if (record.kind == Record::Kind::call) {
      const FunctionKey callee = key_of(in.profile, record.target.function);
      add_call(in, record, function.calls[callee]);
      if (detail == TallyDetail::flow)
        add_call(in, record, function.call_sites[{site_of(in.profile, record.place), callee}]);
    } else if (detail == TallyDetail::flow && record.target.count != 0) {
      JumpTally& jump = function.jumps[site_of(in.profile, record.place)];
      jump.conditional = record.kind == Record::Kind::conditional_jump;
      jump.taken[record.target.position.address] += record.target.count;
    }
  }

  void add_call(const TalliedPart& in, const Record& record, CallTally& sum) const {
    sum.count += record.target.count;
    sum.further_costs.resize(events_ - 1);
    for (size_t e = 0; e < events_; ++e) {
      if (in.columns[e] < record.costs.size())
        (e == 0 ? sum.cost : sum.further_costs[e - 1]) += record.costs[in.columns[e]];
    }
  }

  static void add_costs(const TalliedPart& in, CostRow costs, uint64_t* sums) {
    for (const size_t column : in.columns) *sums++ += column < costs.size() ? costs[column] : 0;
  }

  size_t events_;
  SiteRule rule_;
  SiteSummer sites_;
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
               const ObjectFilter& in_detail, TallyDetail detail, const SiteRule& rule) {
  Tally tally{events};
  std::deque<TalliedPart> parts;
  std::map<FunctionKey, TalliedBlocks> functions;
  for (const Profile& profile : profiles) {
    tally.signed_costs = tally.signed_costs || profile.signed_costs;
    for (const Part& part : profile.parts) {
      TalliedPart& in = parts.emplace_back(TalliedPart{profile, part});
      for (const std::string& event : events)
        in.columns.push_back(column_among(part.events, event));
      for (const Block& block : part.blocks)
        functions[key_of(profile, block.function)].emplace_back(&in, &block);
    }
  }
  Tallier tallier(events.size(), rule);
  for (const auto& [key, blocks] : functions) {
    tally.functions.emplace_hint(
        tally.functions.end(), key,
        tallier.tally(key, blocks, in_detail(key.object) ? detail : TallyDetail::sums));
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
