// glibc's own view of an x86 processor, which is all that it selects variants by.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace samegrind {

struct CpuFeatures {
  /// The active bits of each leaf, and then the preferred ones, as the probe takes them.
  std::string state;
  /// The features that the processor itself names.
  std::string cpuid;
};

/// The path of the loader that runs samegrind.
std::string loader_path();

/// From what `ld.so --list-diagnostics` prints; nothing if it names no such features.
std::optional<CpuFeatures> parse_diagnostics(std::string_view text);

}  // namespace samegrind
