#pragma once

#include <string>

#include "report/text.h"
#include "tools/compare/comparison.h"

namespace samegrind {

std::string text_of(const Comparison& comparison, const TextOptions& options);

}  // namespace samegrind
