#pragma once

#include <compare>
#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace samegrind {

/// A function, whatever its recursion depth and its callers.
struct FunctionKey {
  std::string_view name;
  std::string_view object;
  std::string_view file;
  auto operator<=>(const FunctionKey&) const = default;
};

struct Site {
  uint64_t address = 0;
  std::string_view file;
  uint64_t line = 0;
  std::string_view inlined;
  auto operator<=>(const Site&) const = default;
};

FunctionKey key_of(const Profile& profile, const FunctionId& id);
Site site_of(const Profile& profile, const Place& place);

/// One for each of `Tally::events`.
using Costs = std::vector<uint64_t>;

struct FunctionTally {
  Costs self;
  std::map<Site, Costs> sites;
  std::map<FunctionKey, uint64_t> calls;
  /// How often the tallied functions called this one.
  uint64_t called = 0;
};

/// Costs by function, summed over parts, threads and processes. Its names point into the profiles.
struct Tally {
  /// The first is `Ir` in all that Callgrind writes.
  Strings events;
  bool signed_costs = false;
  std::map<FunctionKey, FunctionTally> functions;
};

using ObjectFilter = std::function<bool(std::string_view object)>;

enum class TallyEvents {
  instructions,
  /// All but the time events.
  all,
};

/// Only the functions of objects that pass `with_sites` get their `sites`, which cost the most.
Tally tally_of(std::span<const Profile> profiles, TallyEvents events,
               const ObjectFilter& with_sites);

Tally tally_of(std::span<const Profile> profiles, const Strings& events,
               const ObjectFilter& with_sites);

/// Only the functions in these objects, and the calls among them.
Tally restricted_to(const Tally& tally, const ObjectFilter& keep);

}  // namespace samegrind
