#include "judge/golden/golden.h"

#include <fmt/format.h>

#include "base/escape.h"

namespace samegrind {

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
