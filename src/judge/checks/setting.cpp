#include <fmt/format.h>

#include "judge/checks/checks.h"
#include "suite/cpu_features.h"

namespace samegrind {

Findings check_setting(const SettingSummary& summary) {
  const Strings& hwcaps = summary.setting.hwcaps;
  if (hwcaps.empty() || summary.effect == SettingEffect::effective) return {};
  Finding finding{.check = Check::setting, .setting = summary.setting.name};
  if (!summary.failure.empty()) {
    finding.fault = Fault::profiler;
    finding.message =
        fmt::format("{} could not be verified: {}.", join(hwcaps, ","), summary.failure);
    finding.advice =
        "The profiler could not run samegrind's probe; `samegrind doctor` tries it alone.";
    return {finding};
  }
  finding.fault = Fault::suite;
  finding.message = fmt::format(
      "{} has no effect: under the profiler, glibc selects the same functions as without it.",
      join(hwcaps, ","));
  for (const std::string& entry : hwcaps) {
    if (const std::optional<std::string> hint = hwcap_hint(entry)) finding.details.push_back(*hint);
  }
  finding.advice =
      "The suite tests nothing new with it here. `samegrind doctor` lists those that work.";
  return {finding};
}

}  // namespace samegrind
