#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace samegrind {

/// In the order in which reports show them: what makes the others moot comes first. `waiver`
/// stays last, since the tables of checks are held against it.
enum class Check {
  run,
  format,
  determinism,
  cpu_invariance,
  regression,
  golden,
  setting,
  contiguity,
  dump_order,
  attribution,
  waiver,
};

/// A note is something to know that is no fault, such as what could not be judged.
enum class Level { off, note, waived, warning, error };

std::string_view name_of(Check check);
std::string_view name_of(Level level);

std::vector<Check> all_checks();
Strings check_and_group_names();
/// One sentence on what passing this check means, for help texts.
std::string_view description_of(Check check);
/// Whether that is the check's name or its group's.
bool is_named_by(Check check, std::string_view name);

/// Whether the check belongs to the `profiler` group.
bool judges_profiler(Check check);

/// Levels as a user wrote them, by the name of a check or of a group.
using Levels = std::map<std::string, Level, std::less<>>;

/// Whether these turn on a check of the `profiler` group, or the group.
bool names_profiler_check(const Levels& levels);

/// What is wrong with a name or level that a user wrote; nothing if it is right.
std::optional<std::string> check_name_problem(std::string_view name);
std::optional<std::string> level_problem(std::string_view text);
std::optional<Level> parse_level(std::string_view text);

/// The level of each check, from the command line, the program and the suite.
struct Policy {
  /// An earlier layer beats a later one; within a layer, a check beats its group.
  std::vector<Levels> layers;
  bool strict = false;

  [[nodiscard]] Level level_of(Check check) const;
  [[nodiscard]] bool is_on(Check check) const { return level_of(check) != Level::off; }
};

}  // namespace samegrind
