#pragma once

#include <string>

#include "report/text.h"
#include "tools/hunt/result.h"

namespace samegrind {

std::string text_of(const HuntReport& report, const TextOptions& options);

}  // namespace samegrind
