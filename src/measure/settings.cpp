#include "measure/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/keys.h"
#include "suite/cpu_features.h"

namespace samegrind {

SettingSummary unprobed(const Setting& setting) {
  const bool empty = setting.hwcaps.empty() && setting.env.empty();
  return {setting, empty ? SettingEffect::baseline : SettingEffect::unverified};
}

std::vector<SettingSummary> SettingVerifier::verify(const std::vector<Setting>& settings) {
  const auto has_hwcaps = [](const Setting& setting) { return !setting.hwcaps.empty(); };
  if (std::any_of(settings.begin(), settings.end(), has_hwcaps)) probe(settings);
  std::vector<SettingSummary> results;
  for (const Setting& setting : settings) {
    SettingSummary& result = results.emplace_back(unprobed(setting));
    if (setting.hwcaps.empty()) continue;
    const Probe& without = probes_.at({});
    const Probe& with = probes_.at(setting.hwcaps);
    result.failure = without.failure.empty() ? with.failure : without.failure;
    if (!result.failure.empty()) continue;
    for (const auto& [function, variant] : with.selection) {
      const Variant* usual = find_value(without.selection, function);
      if (usual == nullptr || *usual == variant) continue;
      result.changes.push_back({function, name_of(*usual), name_of(variant)});
    }
    result.effect = result.changes.empty() ? SettingEffect::no_effect : SettingEffect::effective;
  }
  return results;
}

std::vector<Setting> SettingVerifier::automatic() {
  const std::vector<Setting> candidates = candidate_settings();
  probe(candidates);
  baseline();
  std::vector<Setting> chosen = {{"baseline"}};
  for (const Setting& candidate : candidates) {
    const Probe& found = probes_.at(candidate.hwcaps);
    if (!found.failure.empty()) {
      throw machine_error(fmt::format("cannot probe the setting {} under {}: {}", candidate.name,
                                      profiler_.version, found.failure));
    }
    const auto same = [&](const Setting& s) {
      return probes_.at(s.hwcaps).selection == found.selection;
    };
    if (std::none_of(chosen.begin(), chosen.end(), same)) chosen.push_back(candidate);
  }
  return chosen;
}

const Probe& SettingVerifier::baseline() {
  probe({});
  const Probe& found = probes_.at({});
  if (found.failure.empty()) return found;
  throw machine_error(
      fmt::format("cannot probe the CPU under {}: {}", profiler_.version, found.failure));
}

void SettingVerifier::probe(const std::vector<Setting>& settings) {
  std::vector<Setting> missing;
  if (probes_.try_emplace({}).second) missing.emplace_back();
  for (const Setting& setting : settings) {
    if (probes_.try_emplace(setting.hwcaps).second) missing.push_back(setting);
  }
  if (missing.empty()) return;
  std::vector<Probe> found = probe_settings(profiler_, missing, executor_);
  for (size_t i = 0; i < missing.size(); ++i) probes_[missing[i].hwcaps] = std::move(found[i]);
}

std::string SettingVerifier::name_of(const Variant& variant) {
  const Binary* library = executor_.symbolizer().binary(variant.object);
  const auto* symbol = library != nullptr ? library->symbols().find(variant.address) : nullptr;
  if (symbol == nullptr || symbol->range.start != variant.address) return "";
  return std::string(symbol->names.front().name);
}

}  // namespace samegrind
