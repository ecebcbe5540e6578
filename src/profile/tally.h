#pragma once

#include <compare>
#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "profile/profile.h"
#include "profile/sites.h"

namespace samegrind {

/// A function, whatever its recursion depth and its callers.
struct FunctionKey {
  std::string_view name;
  std::string_view object;
  std::string_view file;
  auto operator<=>(const FunctionKey&) const = default;
};

FunctionKey key_of(const Profile& profile, const FunctionId& id);

/// One for each of `Tally::events`.
using Costs = std::vector<uint64_t>;

struct CallTally {
  uint64_t count = 0;
  /// Of the tally's first event, in the callee and all that it called.
  uint64_t cost = 0;
  /// Like `cost`, for each event after the first.
  Costs further_costs;
};

struct JumpTally {
  bool conditional = false;
  /// How often it went to each address.
  std::map<uint64_t, uint64_t> taken;
};

struct FunctionTally {
  Costs self;
  SiteCosts sites;
  std::map<FunctionKey, CallTally> calls;
  /// How often the tallied functions called this one.
  uint64_t called = 0;
  /// What the calls cost that `restricted_to` has dropped. It still lies in the costs of its
  /// callers.
  uint64_t dropped_cost = 0;
  /// Only with `TallyDetail::flow`.
  std::map<std::pair<Site, FunctionKey>, CallTally> call_sites;
  std::map<Site, JumpTally> jumps;
};

/// Costs by function, summed over parts, threads and processes. Its names point into the profiles.
struct Tally {
  /// The first is `Ir` in all that Callgrind writes.
  Strings events;
  bool signed_costs = false;
  std::map<FunctionKey, FunctionTally> functions;
};

using ObjectFilter = std::function<bool(std::string_view object)>;
using FunctionFilter = std::function<bool(const FunctionKey&)>;

/// How much a tally holds of a function. Each step costs several times the one before.
enum class TallyDetail {
  /// Its sums and its calls.
  sums,
  /// Also the cost of each instruction.
  sites,
  /// Also where each call and jump was made.
  flow,
};

/// All that the profiles record but the time events, or only the first of those.
Strings counted_events(std::span<const Profile> profiles);
Strings first_event(std::span<const Profile> profiles);

/// Functions in objects that pass `in_detail` get that detail, and the others only their sums.
Tally tally_of(std::span<const Profile> profiles, const Strings& events,
               const ObjectFilter& in_detail, TallyDetail detail = TallyDetail::sites,
               const SiteRule& rule = {});

/// Of every function, with its flow.
Tally whole_tally_of(std::span<const Profile> profiles, const Strings& events);

/// Only the functions in these objects, and the calls among them.
Tally restricted_to(const Tally& tally, const ObjectFilter& keep);

}  // namespace samegrind
