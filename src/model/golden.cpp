#include "model/golden.h"

#include <fmt/core.h>

#include <array>

#include "base/escape.h"

namespace samegrind {

std::string_view name_of(GoldenLevel level) {
  constexpr std::array<std::string_view, 3> names = {"shape", "cost", "process"};
  return names.at(static_cast<size_t>(level));
}

std::optional<GoldenLevel> parse_golden_level(std::string_view text) {
  for (const GoldenLevel level : {GoldenLevel::shape, GoldenLevel::cost, GoldenLevel::process}) {
    if (name_of(level) == text) return level;
  }
  return std::nullopt;
}

bool affects_own_costs(std::string_view fact) {
  return fact == "architecture" || fact == "compiler" || fact == cpuid_fact;
}

std::string section_name(const std::string& setting) {
  std::string name = printable(setting);
  return trim(name) == name ? name : fmt::format("\"{}\"", name);
}

const Snapshot& Golden::under(const std::string& setting) const {
  const auto it = settings.find(section_name(setting));
  return it == settings.end() ? common : it->second;
}

Strings golden_lines(const std::string& name, const GoldenFunction& function) {
  Strings lines = {"function: " + name, "  blocks: 1"};
  if (function.cost) lines.push_back(golden_cost_line(*function.cost));
  for (const auto& [callee, count] : function.calls)
    lines.push_back(golden_call_line(callee, count));
  for (const Strings& path : function.inlines) lines.push_back(golden_inline_line(path));
  return lines;
}

std::string golden_cost_line(uint64_t cost) { return fmt::format("  cost: {}", cost); }

std::string golden_call_line(const std::string& callee, std::optional<uint64_t> count) {
  return count ? fmt::format("  calls: {} x {}", callee, *count) : "  calls: " + callee;
}

std::string golden_inline_line(const Strings& path) {
  return fmt::format("{:{}}inlines: {}", "", 2 * path.size(), path.back());
}

std::string golden_library_line(const std::string& name, uint64_t cost) {
  return fmt::format("library: {} = {}", name, cost);
}

}  // namespace samegrind
