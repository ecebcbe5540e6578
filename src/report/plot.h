// A series of nights as a picture.
#pragma once

#include <string>
#include <vector>

#include "tools/history/trend_types.h"

namespace samegrind {

/// The least and the greatest value.
struct Extent {
  uint64_t low = 0;
  uint64_t high = 0;

  /// From 0 to 1; the middle if all values are equal, unless they are 0.
  [[nodiscard]] double share(uint64_t value) const;
};

Extent extent_of(const Series& series);

/// Those whose own instructions changed most recently come first.
std::vector<const ProgramTrend*> by_latest_change(const Trends& trends);

/// Inline SVG that needs no script: each night and each mark has a tooltip.
std::string svg_of(const Series& series, const Trends& trends, const std::string& label, int width);

}  // namespace samegrind
