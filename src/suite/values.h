// The small values of a suite, from the text that people type. Each throws an error with the
// value's place; `what` names the value in it.
#pragma once

#include <chrono>
#include <string_view>
#include <vector>

#include "model/metric.h"
#include "suite/yaml.h"

namespace samegrind {

uint64_t read_number(const Yaml& value, std::string_view what, uint64_t least, uint64_t most);

/// `90`, `90s`, `1.5m`, `500ms`, `1h`.
std::chrono::milliseconds read_duration(const Yaml& value, std::string_view what = "timeout");

/// `2%`, or a count.
Tolerance read_tolerance(const Yaml& value, std::string_view what = "tolerance");

/// The index of the value among the choices.
size_t read_choice(const Yaml& value, std::string_view what, const Strings& choices);

/// The scalars of a list, or a single one.
std::vector<Yaml> read_list(const Yaml& value, std::string_view what);

/// A list, or one string that is split at blanks outside quotes. No shell is involved.
std::vector<Yaml> read_words(const Yaml& value, std::string_view what);

}  // namespace samegrind
