#pragma once

#include "measure/collect.h"
#include "measure/symbolizer.h"

namespace samegrind {

/// Whether own code asks what the processor can do, by itself or through glibc.
bool asks_cpu(const Tally& tally, const OwnCode& own, Symbolizer& symbolizer);

/// Of a usable run, while its files are in memory.
GoldenSample golden_sample_of(const Program& program, const Measurement& run, const RunFiles& files,
                              Symbolizer& symbolizer);

}  // namespace samegrind
