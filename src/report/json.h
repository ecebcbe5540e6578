// docs/reference/json.md describes the keys. They are a promise: add to them, but never rename
// one.
#pragma once

#include <string>

#include "judge/difference/profiles.h"
#include "model/report.h"
#include "tools/compare/comparison.h"
#include "tools/history/history.h"
#include "tools/hunt/result.h"

namespace samegrind {

std::string json_of(const Report& report, const Trends* trends = nullptr);
std::string json_of(const HuntReport& report);
std::string json_of(const Comparison& comparison);
std::string json_of(const ProfileDiff& diff);
std::string json_of(const Diagnosis& diagnosis);

}  // namespace samegrind
