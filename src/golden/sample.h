#pragma once

#include "measure/collect.h"
#include "measure/symbolizer.h"

namespace samegrind {

/// Of a usable run, while its files are in memory.
GoldenSample golden_sample_of(const Program& program, const Measurement& run, const RunFiles& files,
                              Symbolizer& symbolizer);

}  // namespace samegrind
