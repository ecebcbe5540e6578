#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace samegrind {

/// In the order in which reports show them: what makes the others moot comes first.
enum class Check {
  run,
  format,
  determinism,
  cpu_invariance,
  golden,
  setting,
  contiguity,
  dump_order,
  attribution,
  waiver,
};

enum class Level { off, waived, warning, error };

std::string_view name_of(Check check);
std::string_view name_of(Level level);

std::vector<Check> all_checks();
Strings check_and_group_names();
/// When it holds.
std::string_view description_of(Check check);
/// Whether that is the check's name or its group's.
bool is_named_by(Check check, std::string_view name);

/// Whether the check belongs to the `profiler` group.
bool judges_profiler(Check check);

/// Levels as one source gives them, by the name of a check or of a group.
using Levels = std::map<std::string, Level, std::less<>>;

/// What is wrong with a name or level that a user wrote; nothing if it is right.
std::optional<std::string> check_name_problem(std::string_view name);
std::optional<std::string> level_problem(std::string_view text);
std::optional<Level> parse_level(std::string_view text);

/// Decides each check's level from several sources.
struct Policy {
  /// An earlier source beats a later one; within a source, a check beats its group.
  std::vector<Levels> sources;
  bool strict = false;

  [[nodiscard]] Level level_of(Check check) const;
};

}  // namespace samegrind
