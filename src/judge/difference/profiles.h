// What `samegrind diff` finds between two profiles of any origin.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/difference/functions.h"
#include "model/sample.h"
#include "profile/sites.h"

namespace samegrind {

struct DiffRules {
  /// Empty for all that both profiles record.
  std::string event;
  std::optional<Tolerance> tolerance;
  bool own_only = false;
  /// Libraries that count as own code, as the entries of a suite's `own` name them.
  Strings own_objects;
};

enum class Likeness {
  /// The same content in the same order.
  equal,
  block_order,
  /// Nothing that was compared differs, but something else does.
  equivalent,
  different,
};

class ProfileDiff {
 public:
  /// `inputs` are for messages. Throws if the profiles have nothing that can be compared.
  ProfileDiff(std::array<Profile, 2> profiles, std::array<std::string, 2> inputs,
              const DiffRules& rules);

  std::array<std::string, 2> names;
  Likeness likeness = Likeness::different;
  Strings events;
  /// One for each event.
  std::vector<Change> totals;
  std::vector<FunctionDifference> functions;
  /// Whether the first of them is called equally often and yet runs differently.
  bool has_origin = false;
  /// Whether nothing differs by more than a tolerance that was given.
  bool tolerated = false;
  size_t compared_functions = 0;
  Strings notices;

 private:
  void choose_events(const std::string& event);
  void compare_as_written();
  void compare_costs(const DiffRules& rules);
  void compare_flow(const DiffRules& rules);
  [[nodiscard]] std::array<Tally, 2> tally(const Strings& which, const DiffRules& rules) const;

  std::array<Profile, 2> profiles_;
  SiteRule sites_;
  OwnCode own_;
};

std::string_view name_of(Likeness likeness);

}  // namespace samegrind
