// Removes the files of runs as soon as `keep` allows and no check can need them, so that the disk
// never holds a whole matrix.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "model/sample.h"
#include "runs/results/results_folder.h"

namespace samegrind {

/// Finds the repeats that say nothing new. A comparison reads only the first of those that are
/// alike, so the others' files are never needed.
class Duplicates {
 public:
  /// Takes the runs of one cell in any order. Gives the repeat that has just turned out to be a
  /// duplicate, if there is one.
  std::optional<unsigned> add(const Sample& run, const Policy& policy);

 private:
  std::map<Digest, unsigned> firsts_;
};

void drop_files(Sample& run, const ResultsFolder& results);

/// Notes the content of the files in the run's folder.
void list_files(Sample& run);
/// Whether they are still there, with that content.
bool has_its_files(const Sample& run);

}  // namespace samegrind
