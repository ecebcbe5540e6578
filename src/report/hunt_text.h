#pragma once

#include <string>

#include "hunt/result.h"
#include "report/text.h"

namespace samegrind {

std::string text_of(const HuntReport& report, const TextOptions& options);

}  // namespace samegrind
