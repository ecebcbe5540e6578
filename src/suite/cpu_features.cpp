#include "suite/cpu_features.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "model/cpu_model.h"

namespace samegrind {
namespace {

/// What a CPU has or lacks. The tunable can only take these away.
Strings hardware_features() {
  return split(
      "AVX AVX2 AVX512BW AVX512CD AVX512DQ AVX512ER AVX512F AVX512PF AVX512VL BMI1 BMI2 CMOV CX8 "
      "ERMS FMA FMA4 FSRM HTT IBT LZCNT MOVBE OSXSAVE POPCNT RTM SHSTK SSE2 SSE4_1 SSE4_2 SSSE3 "
      "XSAVE XSAVEC",
      " ");
}

/// glibc's own preferences, which the tunable can set or clear.
Strings preferences() {
  return split(
      "AVX_Fast_Unaligned_Load Avoid_Non_Temporal_Memset Avoid_STOSB Fast_Copy_Backward "
      "Fast_Rep_String Fast_Unaligned_Copy Fast_Unaligned_Load I586 I686 MathVec_Prefer_No_AVX512 "
      "Prefer_ERMS Prefer_FSRM Prefer_MAP_32BIT_EXEC Prefer_No_AVX512 Prefer_No_VZEROUPPER "
      "Prefer_PMINUB_for_stringop Slow_BSF Slow_SSE4_2",
      " ");
}

Strings known_features() { return hardware_features() + preferences(); }

std::string feature_of(const std::string& entry) {
  return entry.starts_with('-') ? entry.substr(1) : entry;
}

}  // namespace

std::vector<Setting> candidate_settings() {
  return {
      {"no-avx2", {"-AVX2"}},
      {"no-erms", {"-ERMS"}},
      {"no-bmi2", {"-BMI2"}},
      {"no-fma", {"-FMA"}},
      {"no-sse4.2", {"-SSE4_2"}},
      {"no-sse4.1", {"-SSE4_1"}},
      {"no-xsave", {"-XSAVE"}},
      {"no-movbe", {"-MOVBE"}},
      {"no-fast-avx-loads", {"-AVX_Fast_Unaligned_Load"}},
      {"prefer-erms", {"Prefer_ERMS"}},
      {"no-vzeroupper", {"Prefer_No_VZEROUPPER"}},
      {"no-avx512", {"-AVX512F", "-AVX512VL"}},
  };
}

std::vector<Setting> model_settings() {
  std::vector<Setting> settings;
  settings.reserve(cpu_models.size());
  for (const CpuModel& model : cpu_models)
    settings.push_back(
        {.name = std::string(model.name), .cpu = std::string(model.name), .is_optional = true});
  return settings;
}

std::string keys_of(const Setting& setting) {
  Strings keys;
  if (!setting.cpu.empty()) keys.push_back("cpu: " + setting.cpu);
  if (!setting.hwcaps.empty()) keys.push_back("hwcaps: [" + join(setting.hwcaps, ", ") + "]");
  return join(keys, ", ");
}

std::optional<std::string> hwcap_problem(const std::string& entry) {
  const std::string feature = feature_of(entry);
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const auto simplified = [](const std::string& name) {
    return lower_case(join(split(name, "+._-"), ""));
  };
  for (const std::string& known : known_features()) {
    if (known == feature || simplified(known) != simplified(feature)) continue;
    return fmt::format("glibc ignores {}; did you mean \"{}{}\"?", in_quotes(entry),
                       entry.starts_with('-') ? "-" : "", known);
  }
  if (feature.empty() || !std::ranges::all_of(feature, allowed)) {
    return fmt::format("{} is not a CPU feature such as \"-AVX2\"", in_quotes(entry));
  }
  return std::nullopt;
}

std::optional<std::string> hwcap_hint(const std::string& entry) {
  const std::string feature = feature_of(entry);
  if (feature.ends_with("_Usable")) {
    return fmt::format("{} is the spelling of glibc before 2.32; write it without \"_Usable\".",
                       entry);
  }
  if (is_among(entry, hardware_features())) {
    return fmt::format("A feature can only be turned off: write -{}.", entry);
  }
  if (is_among(feature, known_features())) return std::nullopt;
  const std::string nearest = suggestion(feature, known_features());
  return fmt::format("{} is not a feature that samegrind knows{}", feature,
                     nearest.ends_with('?') ? nearest : ".");
}

}  // namespace samegrind
