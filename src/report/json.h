// docs/reference/reports.md describes the keys. They are a promise: add to them, but never rename
// one.
#pragma once

#include <string>

#include "compare/comparison.h"
#include "difference/profiles.h"
#include "history/trend_types.h"
#include "hunt/result.h"
#include "model/report.h"

namespace samegrind {

std::string json_of(const Report& report, const Trends* trends = nullptr);
std::string json_of(const HuntReport& report);
std::string json_of(const Comparison& comparison);
std::string json_of(const ProfileDiff& diff);
std::string json_of(const Diagnosis& diagnosis);

}  // namespace samegrind
