// Bases that have been profiled before.
//
// Nothing can tell all that a build depends on, so a base is always built. Its earlier results
// stand only if every file that their runs used is the same again.
#pragma once

#include <string>

#include "base/cache.h"
#include "model/results.h"

namespace samegrind {

/// The results of one key, made from the sources in `root`.
struct CachedBase {
  const Cache& cache;
  Digest key;
  std::string root;
  Variables secrets;

  /// Keeps what a baseline needs. The runs' files must be as they left them. Returns false if the
  /// cache cannot be written.
  [[nodiscard]] bool keep(const Results& results) const;
  /// Makes `folder` a results folder with that, unless it is missing or no longer holds.
  [[nodiscard]] std::optional<Results> restore(const std::string& folder) const;
};

}  // namespace samegrind
