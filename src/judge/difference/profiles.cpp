#include "judge/difference/profiles.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "base/error.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "engine/own_code.h"
#include "model/function_names.h"
#include "profile/alignment.h"
#include "profile/canonical.h"
#include "profile/events.h"
#include "profile/stubs.h"

namespace samegrind {
namespace {

constexpr std::string_view inclusive = " in calls";
constexpr const char* jumps_taken = "jumps taken";
constexpr const char* jumps_executed = "conditional jumps";

/// As other producers name their clocks.
bool seems_timed(std::string_view event) {
  const std::string name = lower_case(event);
  return contains(name, "time") || name == "ticks" || name == "ns" || name == "hits" ||
         name.starts_with("cpu");
}

void for_both(const std::function<void(size_t)>& work) {
  tbb::parallel_for(size_t{0}, size_t{2}, work);
}

Digest order_of_blocks(const Profile& profile) {
  Hasher hasher;
  for (const Part& part : profile.parts) {
    for (const Block& block : part.blocks) {
      const FunctionId& id = block.function;
      for (const NameId name : {id.object, id.file, id.name}) hasher.add(profile.names[name]);
      hasher.add(block.first.position.address);
      hasher.add(block.first.position.line);
    }
  }
  return hasher.finish();
}

bool has_jumps(const Profile& profile) {
  return std::ranges::any_of(profile.parts, [](const Part& part) {
    return std::ranges::any_of(part.records.destinations, &Destination::is_of_jumps);
  });
}

/// Turns inclusive costs and jumps into self costs of events of their own, in the place of the
/// rest.
void count_flow_instead(Part& part) {
  std::vector<uint64_t> costs;
  const auto convert = [&](Record& record) {
    const bool is_jump = record.kind >= Record::Kind::jump;
    costs.assign(record.costs.begin(), record.costs.end());
    costs.insert(costs.end(), {is_jump ? record.target.count : 0, record.target.executed});
    record.costs = record.kind == Record::Kind::self ? CostRow() : costs;
    record.kind = Record::Kind::self;
  };
  for (Block& block : part.blocks) part.rewrite(block, convert);
  for (std::string& event : part.events) event += inclusive;
  part.events.insert(part.events.end(), {jumps_taken, jumps_executed});
}

}  // namespace

ProfileDiff::ProfileDiff(std::array<Profile, 2> profiles, std::array<std::string, 2> inputs,
                         const DiffRules& rules)
    : names(std::move(inputs)), profiles_(std::move(profiles)) {
  if (!profiles_[0].has_costs() && !profiles_[1].has_costs()) {
    throw Error(ExitStatus::failed,
                fmt::format("neither {} nor {} has any costs, so nothing was compared", names[0],
                            names[1]));
  }
  choose_events(rules.event);
  compare_as_written();
  for (Profile& profile : profiles_) bypass_stubs(profile);
  sites_ = align(profiles_[0], profiles_[1]);
  // By their names, since the files may have been on another machine.
  for (const Profile& profile : profiles_) {
    own_ = own_.joined_with(
        own_code_among(objects_in({&profile, 1}), "", rules.own_objects, is_executable_name));
  }
  compare_costs(rules);
  if (!functions.empty()) likeness = Likeness::different;
  if (likeness == Likeness::equivalent && !rules.tolerance && rules.event.empty())
    compare_flow(rules);
}

void ProfileDiff::choose_events(const std::string& event) {
  if (!event.empty()) {
    for (size_t side = 0; side < 2; ++side) {
      const Strings known = known_events(profiles_.at(side));
      if (!is_among(event, known)) {
        throw input_error(fmt::format("{} has no event {}{}", names.at(side), in_quotes(event),
                                      suggestion(event, known)));
      }
      derive_event(profiles_.at(side), event, names.at(side));
    }
    events = {event};
    return;
  }
  const std::array recorded = {totals_of(profiles_[0]).events, totals_of(profiles_[1]).events};
  Strings times;
  for (size_t side = 0; side < 2; ++side) {
    Strings alone;
    for (const std::string& name : recorded.at(side)) {
      if (!is_among(name, recorded.at(1 - side))) {
        alone.push_back(name);
      } else if (side == 0) {
        (is_time_event(name) ? times : events).push_back(name);
      }
    }
    if (alone.empty()) continue;
    notices.push_back(
        fmt::format("not compared: {}, which only {} records", list_of(alone, 6), names.at(side)));
  }
  if (!times.empty())
    notices.push_back("not compared: " + list_of(times) + ", which a clock measures");
  if (events.empty()) {
    throw input_error(fmt::format("{} records {} and {} records {}: they have no event to compare",
                                  names[0], list_of(recorded[0], 6), names[1],
                                  list_of(recorded[1], 6)));
  }
}

void ProfileDiff::compare_as_written() {
  likeness = Likeness::equivalent;
  const auto sums = [](const Profile& profile) {
    Totals all = totals_of(profile);
    for (size_t i = 0; i < all.events.size(); ++i) {
      if (is_time_event(all.events[i])) all.costs[i] = 0;
    }
    return all.costs;
  };
  if (sums(profiles_[0]) != sums(profiles_[1])) return;
  std::array<Digest, 2> contents;
  for_both([&](size_t side) { contents.at(side) = content_digest(profiles_.at(side)); });
  if (contents[0] != contents[1]) return;
  const bool same_order = order_of_blocks(profiles_[0]) == order_of_blocks(profiles_[1]);
  likeness = same_order ? Likeness::equal : Likeness::block_order;
}

std::array<Tally, 2> ProfileDiff::tally(const Strings& which, const DiffRules& rules) const {
  const ObjectFilter is_wanted = rules.own_only ? filter_of(own_) : [](auto) { return true; };
  std::array<Tally, 2> tallies;
  for_both([&](size_t side) {
    Tally& result = tallies.at(side) =
        tally_of({&profiles_.at(side), 1}, which, is_wanted, TallyDetail::sites, sites_);
    if (rules.own_only) result = restricted_to(result, is_wanted);
  });
  return tallies;
}

void ProfileDiff::compare_costs(const DiffRules& rules) {
  const std::array<Tally, 2> tallies = tally(events, rules);
  compared_functions = keys_of_both(tallies[0].functions, tallies[1].functions).size();
  if (compared_functions == 0) {
    throw input_error(
        "there is no own code to compare: both profiles must name an executable, or an object that "
        "--own-object matches");
  }
  totals.resize(events.size());
  for (size_t side = 0; side < 2; ++side) {
    for (const auto& [key, function] : tallies.at(side).functions) {
      for (size_t e = 0; e < events.size(); ++e) {
        (side == 0 ? totals[e].before : totals[e].after) +=
            profiles_.at(side).amount(function.self[e]);
      }
    }
  }
  const bool narrowed = rules.tolerance || !rules.event.empty();
  functions = difference_of(tallies[0], tallies[1],
                            {.calls = !narrowed, .tolerance = rules.tolerance}, functions_in(own_))
                  .functions;
  tolerated = functions.empty() && rules.tolerance;
  if (!functions.empty() && !rules.tolerance && seems_timed(functions[0].event)) {
    notices.push_back(
        fmt::format("{} seems to be a time, which never repeats; see --tolerance and --event",
                    functions[0].event));
  }
  has_origin = !functions.empty() && !functions[0].only_moved && functions[0].called_alike;
}

/// Inclusive costs and jumps follow from almost any other difference, so they are news only where
/// there is none.
void ProfileDiff::compare_flow(const DiffRules& rules) {
  Strings flow;
  // What an own function's calls cost includes the libraries.
  for (size_t e = 0; !rules.own_only && e < events.size(); ++e)
    flow.push_back(events[e] + std::string(inclusive));
  if (has_jumps(profiles_[0]) && has_jumps(profiles_[1]))
    flow.insert(flow.end(), {jumps_taken, jumps_executed});
  if (flow.empty()) return;
  for (Profile& profile : profiles_) {
    for (Part& part : profile.parts) count_flow_instead(part);
  }
  const std::array<Tally, 2> tallies = tally(flow, rules);
  functions = difference_of(tallies[0], tallies[1], {}, functions_in(own_)).functions;
  if (!functions.empty()) likeness = Likeness::different;
}

std::string_view name_of(Likeness likeness) {
  constexpr std::array<std::string_view, 4> names = {"equal", "block-order", "equivalent",
                                                     "different"};
  return names.at(static_cast<size_t>(likeness));
}

}  // namespace samegrind
