// Bases that have been profiled before. The cache is never needed: what is missing, damaged or
// cannot be written only costs time.
#pragma once

#include <optional>
#include <string>

#include "model/measurement.h"

namespace samegrind {

/// `samegrind` in the user's cache folder; empty if there is none.
std::string usual_cache_folder();

class BaseCache {
 public:
  explicit BaseCache(const std::string& cache_folder);

  /// The results folder of that key, unless a file that it depended on has changed.
  [[nodiscard]] std::optional<std::string> find(const Digest& key) const;
  /// Copies what a baseline needs of the results, and removes the entries that were used longest
  /// ago. Throws a machine error if it cannot.
  void add(const Digest& key, const std::string& results, const FileDigests& dependencies) const;

 private:
  std::string folder_;
};

}  // namespace samegrind
