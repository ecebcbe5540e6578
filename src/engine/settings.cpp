#include "engine/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/keys.h"
#include "model/cpu_model.h"
#include "suite/cpu_features.h"

namespace samegrind {

namespace {

bool needs_probe(const Setting& setting) { return !setting.hwcaps.empty() || !setting.cpu.empty(); }

/// Whether the probe saw all of the model's features, and none that the model lacks.
bool presents(const Probe& probe, const CpuModel& model) {
  const Strings words = split(probe.cpuid, ".");
  const auto word = [&](size_t index) { return parse_number(words[index], 16).value_or(0); };
  return words.size() == 4 && (word(0) & optional_cpuid_bits.leaf_1_ecx) == model.bits.leaf_1_ecx &&
         (word(2) & optional_cpuid_bits.leaf_7_ebx) == model.bits.leaf_7_ebx;
}

}  // namespace

SettingSummary unprobed(const Setting& setting) {
  const bool empty = !needs_probe(setting) && setting.env.empty();
  return {setting, empty ? SettingEffect::baseline : SettingEffect::unverified};
}

std::vector<SettingSummary> SettingVerifier::verify(const std::vector<Setting>& settings) {
  if (std::ranges::any_of(settings, needs_probe)) probe(settings);
  std::vector<SettingSummary> results;
  for (const Setting& setting : settings) {
    SettingSummary& result = results.emplace_back(unprobed(setting));
    if (!needs_probe(setting)) continue;
    // Hwcaps must add something to their model.
    const Probe& without = probe_of({.cpu = setting.hwcaps.empty() ? "" : setting.cpu});
    const Probe& with = probe_of(setting);
    result.failure = without.failure.empty() ? with.failure : without.failure;
    if (!result.failure.empty()) continue;
    for (const auto& [function, variant] : with.selection) {
      const Variant* usual = find_value(without.selection, function);
      if (usual == nullptr || *usual == variant) continue;
      result.changes.push_back({function, name_of(*usual), name_of(variant)});
    }
    result.effect = result.changes.empty() && !setting.hwcaps.empty() ? SettingEffect::no_effect
                                                                      : SettingEffect::effective;
  }
  return results;
}

std::map<std::string, std::string> SettingVerifier::unavailable(std::vector<Setting> settings) {
  std::erase_if(settings, [](const Setting& setting) { return setting.cpu.empty(); });
  if (!settings.empty()) probe(settings);
  std::map<std::string, std::string> reasons;
  for (const Setting& setting : settings) {
    const std::string& failure = probe_of({.cpu = setting.cpu}).failure;
    if (!failure.empty()) reasons[setting.name] = failure;
  }
  return reasons;
}

void SettingVerifier::require_models(std::vector<Setting> settings) {
  std::erase_if(settings, std::mem_fn(&Setting::is_optional));
  const std::map<std::string, std::string> reasons = unavailable(settings);
  for (const Setting& setting : settings) {
    if (!reasons.contains(setting.name)) continue;
    throw machine_error(fmt::format(
        "the setting {} needs `cpu: {}`, which is not available here: {}\n`samegrind doctor` "
        "shows what works here, and --setting chooses among the other settings.",
        setting.name, setting.cpu, reasons.at(setting.name)));
  }
}

std::vector<Setting> SettingVerifier::automatic() {
  const std::vector<Setting> candidates = candidate_settings();
  probe(candidates);
  baseline();
  std::vector<Setting> chosen = {{"baseline"}};
  for (const Setting& candidate : candidates) {
    const Probe& found = probe_of(candidate);
    if (!found.failure.empty()) {
      throw machine_error(fmt::format("cannot probe the setting {} under {}: {}", candidate.name,
                                      profiler_.version, found.failure));
    }
    const auto same = [&](const Setting& s) { return probe_of(s).selection == found.selection; };
    if (std::ranges::none_of(chosen, same)) chosen.push_back(candidate);
  }
  return chosen;
}

const Probe& SettingVerifier::baseline() {
  probe({});
  const Probe& found = probe_of({});
  if (found.failure.empty()) return found;
  throw machine_error(
      fmt::format("cannot probe the CPU under {}: {}", profiler_.version, found.failure));
}

void SettingVerifier::probe(const std::vector<Setting>& settings) {
  std::vector<Setting> missing;
  const auto want = [&](const Setting& setting) {
    const auto [known, is_new] = probes_.try_emplace({setting.cpu, setting.hwcaps});
    if (!setting.cpu.empty() && profiler_.tracer.empty()) {
      known->second.failure = profiler_.why_no_tracer;
    } else if (is_new) {
      missing.push_back(setting);
    }
  };
  want({});
  for (const Setting& setting : settings) {
    want({.cpu = setting.cpu});
    want(setting);
  }
  if (missing.empty()) return;
  std::vector<Probe> found = probe_settings(profiler_, missing, executor_, executor_.cache());
  for (size_t i = 0; i < missing.size(); ++i) {
    const CpuModel* model = cpu_model_named(missing[i].cpu);
    if (model != nullptr && found[i].failure.empty() && !presents(found[i], *model))
      found[i].failure = fmt::format("{} presents another processor, whose cpuid is {}",
                                     profiler_.version, found[i].cpuid);
    probes_[{missing[i].cpu, missing[i].hwcaps}] = std::move(found[i]);
  }
}

std::string SettingVerifier::name_of(const Variant& variant) {
  const Binary* library = executor_.symbolizer().binary(variant.object);
  const auto* symbol = library != nullptr ? library->symbols().find(variant.address) : nullptr;
  if (symbol == nullptr || symbol->range.start != variant.address) return "";
  return std::string(symbol->names.front().name);
}

}  // namespace samegrind
