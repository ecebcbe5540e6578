// Removes the files of runs as soon as `keep` allows and no check can need them, so that the disk
// never holds a whole matrix.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "model/measurement.h"
#include "store/journal.h"
#include "store/results_folder.h"

namespace samegrind {

/// Finds the repeats that say nothing new. A comparison reads only the first of those that are
/// alike, so the others' files are never needed.
class Duplicates {
 public:
  /// Takes the runs of one cell in any order. Gives the repeat that has just turned out to be a
  /// duplicate, if there is one.
  std::optional<unsigned> add(const Measurement& run, const Policy& policy);

 private:
  std::map<Digest, unsigned> firsts_;
};

void drop_files(Measurement& run, const ResultsFolder& results);

/// Once all the runs of a program have been judged.
void drop_unwanted_files(Keep keep, std::span<Measurement> runs, const ProgramVerdict& verdict,
                         const ResultsFolder& results);

/// Notes the content of the files in the run's folder.
void list_files(Measurement& run);
/// Whether they are still there, with that content.
bool has_its_files(const Measurement& run);

}  // namespace samegrind
