#include "model/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/phrases.h"

namespace samegrind {
namespace {

struct CheckInfo {
  std::string_view name;
  std::string_view group;
  Level usual;
  std::string_view description;
};

constexpr auto known_checks = std::to_array<CheckInfo>({
    {"run", "", Level::error, "The program ends as expected and leaves a complete profile"},
    {"format", "", Level::error, "The profile follows the grammar, and its totals add up"},
    {"determinism", "program", Level::error, "Repeats do the same work and print the same"},
    {"cpu-invariance", "program", Level::error,
     "Own code does the same work and prints the same under every CPU setting"},
    {"regression", "program", Level::error, "No total has grown past its limit"},
    {"golden", "program", Level::error, "The profile matches its golden file"},
    {"setting", "program", Level::warning, "Each CPU setting takes effect"},
    {"contiguity", "profiler", Level::warning, "Every function stands in one block"},
    {"dump-order", "profiler", Level::warning, "Equal repeats are written in the same order"},
    {"attribution", "profiler", Level::warning, "Each address is charged where DWARF puts it"},
    {"waiver", "", Level::warning, "Each waiver is in date and matches a finding"},
});

static_assert(known_checks.size() == static_cast<size_t>(Check::waiver) + 1, "a row for each");

const CheckInfo& info(Check check) { return known_checks.at(static_cast<size_t>(check)); }

Level chosen_level(const std::vector<Levels>& layers, const CheckInfo& check) {
  for (const Levels& levels : layers) {
    for (const std::string_view key : {check.name, check.group}) {
      if (const auto it = levels.find(key); it != levels.end()) return it->second;
    }
  }
  return check.usual;
}

}  // namespace

std::string_view name_of(Check check) { return info(check).name; }

std::string_view name_of(Level level) {
  constexpr std::array<std::string_view, 5> names = {"off", "note", "waived", "warning", "error"};
  return names.at(static_cast<size_t>(level));
}

std::vector<Check> all_checks() {
  std::vector<Check> checks;
  for (size_t i = 0; i < known_checks.size(); ++i) checks.push_back(static_cast<Check>(i));
  return checks;
}

std::string_view description_of(Check check) { return info(check).description; }

bool is_named_by(Check check, std::string_view name) {
  return name == info(check).name || name == info(check).group;
}

bool judges_profiler(Check check) { return info(check).group == "profiler"; }

bool names_profiler_check(const Levels& levels) {
  return std::ranges::any_of(known_checks, [&](const CheckInfo& check) {
    return check.group == "profiler" &&
           (levels.contains(check.name) || levels.contains(check.group)) &&
           chosen_level({levels}, check) != Level::off;
  });
}

Strings check_and_group_names() {
  Strings names;
  for (const CheckInfo& check : known_checks) names.emplace_back(check.name);
  names.insert(names.end(), {"program", "profiler"});
  return names;
}

std::optional<std::string> check_name_problem(std::string_view name) {
  const Strings names = check_and_group_names();
  if (is_among(name, names)) return std::nullopt;
  return fmt::format("unknown check {}{}", in_quotes(name), suggestion(name, names));
}

std::optional<std::string> level_problem(std::string_view text) {
  if (parse_level(text)) return std::nullopt;
  return fmt::format("unknown level {}{}", in_quotes(text),
                     suggestion(text, {"error", "warn", "off"}));
}

std::optional<Level> parse_level(std::string_view text) {
  if (text == "error") return Level::error;
  if (text == "warn" || text == "warning") return Level::warning;
  if (text == "off") return Level::off;
  return std::nullopt;
}

Level Policy::level_of(Check check) const {
  const Level level = chosen_level(layers, info(check));
  return strict && level == Level::warning ? Level::error : level;
}

}  // namespace samegrind
