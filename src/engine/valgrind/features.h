// glibc's own view of an x86 processor, which is all that it selects variants by.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace samegrind {

struct CpuFeatures {
  /// The active bits of each leaf, and then the preferred ones.
  std::vector<uint32_t> words;
  /// The features that the processor itself names.
  std::string cpuid;

  /// As the probe takes them.
  [[nodiscard]] std::string text() const;
  /// With the bits set and cleared that are so between `before` and `after`.
  [[nodiscard]] CpuFeatures changed_like(const CpuFeatures& before, const CpuFeatures& after) const;
  [[nodiscard]] size_t bits_unlike(const CpuFeatures& other) const;
};

/// The model, the cache and the features of this machine's processor, as the kernel gives them.
std::string processor_features();
/// Only what decides which processor Valgrind presents. Machines that differ in all else agree
/// here.
std::string features_that_valgrind_reads();

/// The path of the loader that runs samegrind.
std::string loader_path();

/// From what `ld.so --list-diagnostics` prints; nothing if it names no such features.
std::optional<CpuFeatures> parse_diagnostics(std::string_view text);

}  // namespace samegrind
