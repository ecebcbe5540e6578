// The processors that a setting's `cpu` can name. The tracer includes this too, so it needs no
// library.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace samegrind {

/// The words of `cpuid` by which Valgrind chooses the processor that it presents.
struct CpuidBits {
  uint32_t leaf_1_ecx = 0;
  uint32_t leaf_7_ebx = 0;
  uint32_t extended_ecx = 0;
  uint32_t extended_edx = 0;

  constexpr CpuidBits operator|(const CpuidBits& other) const {
    return {leaf_1_ecx | other.leaf_1_ecx, leaf_7_ebx | other.leaf_7_ebx,
            extended_ecx | other.extended_ecx, extended_edx | other.extended_edx};
  }
  constexpr CpuidBits operator-(const CpuidBits& other) const {
    return {leaf_1_ecx & ~other.leaf_1_ecx, leaf_7_ebx & ~other.leaf_7_ebx,
            extended_ecx & ~other.extended_ecx, extended_edx & ~other.extended_edx};
  }
  bool operator==(const CpuidBits&) const = default;
};

/// Each has all that those before it have.
enum class CpuGeneration { sse2, sse4, avx, avx2, later };

struct CpuModel {
  std::string_view name;
  CpuGeneration generation;
  /// Of `optional_cpuid_bits`, those that it has. The host must have them too.
  CpuidBits bits;
};

namespace cpuid_bits {
constexpr CpuidBits sse3{.leaf_1_ecx = 1U << 0U};
constexpr CpuidBits ssse3{.leaf_1_ecx = 1U << 9U};
constexpr CpuidBits fma{.leaf_1_ecx = 1U << 12U};
constexpr CpuidBits cx16{.leaf_1_ecx = 1U << 13U};
constexpr CpuidBits avx{.leaf_1_ecx = 1U << 28U};
constexpr CpuidBits f16c{.leaf_1_ecx = 1U << 29U};
constexpr CpuidBits rdrand{.leaf_1_ecx = 1U << 30U};
constexpr CpuidBits bmi{.leaf_7_ebx = 1U << 3U | 1U << 8U};
constexpr CpuidBits avx2{.leaf_7_ebx = 1U << 5U};
constexpr CpuidBits rdseed{.leaf_7_ebx = 1U << 18U};
constexpr CpuidBits lzcnt{.extended_ecx = 1U << 5U};
constexpr CpuidBits fma4{.extended_ecx = 1U << 16U};
constexpr CpuidBits rdtscp{.extended_edx = 1U << 27U};

constexpr CpuidBits of_v2 = sse3 | ssse3 | cx16 | rdtscp;
constexpr CpuidBits of_v3 = of_v2 | avx | fma | f16c | bmi | avx2 | lzcnt;
}  // namespace cpuid_bits

/// All that Valgrind takes from the host. No model has the last three, which some hosts lack.
constexpr CpuidBits optional_cpuid_bits =
    cpuid_bits::of_v3 | cpuid_bits::rdrand | cpuid_bits::rdseed | cpuid_bits::fma4;

inline constexpr auto cpu_models = std::to_array<CpuModel>({
    {"x86-64-v3", CpuGeneration::avx2, cpuid_bits::of_v3},
    {"sandybridge", CpuGeneration::avx, cpuid_bits::of_v2 | cpuid_bits::avx},
    {"x86-64-v2", CpuGeneration::sse4, cpuid_bits::of_v2},
    {"x86-64", CpuGeneration::sse2, {}},
});

/// Null if there is none of that name.
constexpr const CpuModel* cpu_model_named(std::string_view name) {
  for (const CpuModel& model : cpu_models) {
    if (model.name == name) return &model;
  }
  return nullptr;
}

}  // namespace samegrind
