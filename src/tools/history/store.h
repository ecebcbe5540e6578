// The history of nights, in SQLite. docs/reference/nightly.md describes the tables.
#pragma once

#include <string>
#include <vector>

#include "base/digest.h"
#include "tools/history/trend_types.h"

namespace samegrind {

struct NightKey {
  /// Stand for the runs, and for what was made of them.
  Digest runs;
  Digest content;
};

/// Adds the night in one transaction. If its runs are on record, it takes their night's place, or
/// with the same content changes nothing. Gives the nights up to it, the oldest first, and at most
/// `most`.
std::vector<Night> record_night(const std::string& path, const NightKey& key, const Night& night,
                                size_t most);

}  // namespace samegrind
