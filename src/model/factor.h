// The sources of variation that a hunt tells apart. Users know a factor as a `source`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/variation_bits.h"

namespace samegrind {

enum class Factor {
  getrandom = VARY_GETRANDOM,
  at_random = VARY_AT_RANDOM,
  time = VARY_TIME,
  pid = VARY_PID,
  heap_layout = VARY_HEAP_LAYOUT,
  heap_contents = VARY_HEAP_CONTENTS,
  stack_alignment = VARY_STACK_ALIGNMENT,
  directory_order = VARY_DIRECTORY_ORDER,
  environment = VARY_ENVIRONMENT,
  cpu_count = VARY_CPU_COUNT,
  cpu_features = VARY_CPU_FEATURES,
  thread_schedule = VARY_THREAD_SCHEDULE,
  profiler_layout = VARY_PROFILER_LAYOUT,
  unknown = VARY_UNKNOWN,
};

struct Factors {
  constexpr Factors() = default;
  constexpr Factors(std::initializer_list<Factor> factors) {
    for (const Factor factor : factors) mask |= 1U << static_cast<unsigned>(factor);
  }
  /// All before `end`, in the order of the enumeration.
  static constexpr Factors before(Factor end) { return of((1U << static_cast<unsigned>(end)) - 1); }

  [[nodiscard]] bool empty() const { return mask == 0; }
  [[nodiscard]] bool has(Factor factor) const { return !(*this & Factors{factor}).empty(); }
  [[nodiscard]] std::vector<Factor> list() const;
  [[nodiscard]] Strings names() const;

  constexpr Factors operator|(Factors other) const { return of(mask | other.mask); }
  constexpr Factors operator&(Factors other) const { return of(mask & other.mask); }
  constexpr Factors operator-(Factors other) const { return of(mask & ~other.mask); }
  bool operator==(const Factors&) const = default;

  uint32_t mask = 0;

 private:
  static constexpr Factors of(uint32_t bits) {
    Factors factors;
    factors.mask = bits;
    return factors;
  }
};

/// Those that can be held still. The rest are the schedule and the profiler's heap.
constexpr Factors pinnable_factors = Factors::before(Factor::thread_schedule);

std::string_view name_of(Factor factor);
std::optional<Factor> parse_factor(std::string_view name);

/// What it is, as a sentence's subject, and what to do about it.
std::string_view description_of(Factor factor);
std::string advice_for(Factor factor, bool proved);

/// The functions through which a program gets at it.
Strings entry_points_of(Factor factor);

}  // namespace samegrind
