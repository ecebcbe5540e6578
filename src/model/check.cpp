#include "model/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/phrases.h"

namespace samegrind {
namespace {

struct CheckInfo {
  std::string_view name;
  std::string_view group;
  Level usual;
};

constexpr auto known_checks = std::to_array<CheckInfo>({
    {"run", "", Level::error},
    {"format", "", Level::error},
    {"determinism", "program", Level::error},
    {"cpu-invariance", "program", Level::error},
    {"golden", "program", Level::error},
    {"setting", "program", Level::warning},
    {"contiguity", "profiler", Level::warning},
    {"dump-order", "profiler", Level::warning},
    {"attribution", "profiler", Level::warning},
});

const CheckInfo& info(Check check) { return known_checks.at(static_cast<size_t>(check)); }

Level chosen_level(const std::vector<Levels>& sources, const CheckInfo& check) {
  for (const Levels& levels : sources) {
    for (const std::string_view key : {check.name, check.group}) {
      if (const auto it = levels.find(key); it != levels.end()) return it->second;
    }
  }
  return check.usual;
}

}  // namespace

std::string_view name_of(Check check) { return info(check).name; }

std::string_view name_of(Level level) {
  constexpr std::array<std::string_view, 3> names = {"off", "warning", "error"};
  return names.at(static_cast<size_t>(level));
}

bool judges_profiler(Check check) { return info(check).group == "profiler"; }

std::optional<std::string> check_name_problem(std::string_view name) {
  Strings names;
  for (const CheckInfo& check : known_checks) names.emplace_back(check.name);
  names.insert(names.end(), {"program", "profiler"});
  if (std::find(names.begin(), names.end(), name) != names.end()) return std::nullopt;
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
  const Level level = chosen_level(sources, info(check));
  return strict && level == Level::warning ? Level::error : level;
}

}  // namespace samegrind
