#pragma once

#include <string>

#include "compare/comparison.h"
#include "report/text.h"

namespace samegrind {

std::string text_of(const Comparison& comparison, const TextOptions& options);

}  // namespace samegrind
