// Removes the files of runs as soon as `keep` allows and no check can need them, so that the disk
// never holds a whole matrix.
#pragma once

#include <map>
#include <span>

#include "model/run_result.h"
#include "runner/plan.h"

namespace samegrind {

/// Finds the repeats that say nothing new. A comparison reads only the first of those that are
/// alike, so the others' files are never needed.
class Duplicates {
 public:
  /// Takes the runs of one cell in any order. Gives the repeat that has just turned out to be a
  /// duplicate, if there is one.
  std::optional<unsigned> add(const RunResult& run, const Policy& policy);

 private:
  std::map<Digest, unsigned> firsts_;
};

void drop_files(RunResult& run, const ResultsFolder& results);

/// Once all the runs of a program have been judged.
void drop_unwanted_files(Keep keep, std::span<RunResult> runs, const ProgramResult& result,
                         const ResultsFolder& results);

/// Whether the run's files are in this results folder, with the content that they had.
bool has_its_files(const RunResult& run, const std::string& results_folder);

}  // namespace samegrind
