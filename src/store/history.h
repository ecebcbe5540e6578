// The history of nights, in SQLite. docs/nightly.md describes the tables.
#pragma once

#include <string>
#include <vector>

#include "base/digest.h"
#include "model/history.h"

namespace samegrind {

/// Adds the night in one transaction, unless there is one of that key. Gives the nights up to it,
/// the oldest first, and at most `most`.
std::vector<Night> record_night(const std::string& path, const Digest& key, const Night& night,
                                size_t most);

}  // namespace samegrind
