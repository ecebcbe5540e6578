#pragma once

#include "engine/collect.h"
#include "engine/symbolizer.h"

namespace samegrind {

/// Of a usable run, while its files are in memory.
GoldenSample golden_sample_of(const Program& program, const Sample& run, const RunFiles& files,
                              Symbolizer& symbolizer);

}  // namespace samegrind
