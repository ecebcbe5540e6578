#pragma once

#include "model/baseline.h"
#include "model/breakdown.h"
#include "model/total.h"

namespace samegrind {

/// Fills in where `growth.total` has changed: its parties, lines and flames. Without `before`, it
/// can only say what is expensive now.
void explain_growth(Growth& growth, const Breakdown* before, const Breakdown& after,
                    const SourceEdits* edits = nullptr);

}  // namespace samegrind
