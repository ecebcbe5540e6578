// What is kept of runs and programs once their profiles are dropped. It is all that the checks
// across runs need, so another process can finish them: `merge`, or `run --resume`.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/golden.h"
#include "model/observation.h"
#include "model/report.h"

namespace samegrind {

/// What one run has to say to the golden file.
struct GoldenPart {
  Snapshot snapshot;
  std::map<std::string, SourceLine> declarations;
  std::set<std::string> compilers;
  std::set<std::string> unrecorded;
  /// Whether own code asks what the processor can do, so that its costs may follow the machine.
  bool asks_cpu = false;
  bool operator==(const GoldenPart&) const = default;
};

/// The content of files, by their paths or names.
using FileDigests = std::map<std::string, Digest>;

/// The files that a run depended on.
struct RunInputs {
  /// All that ran, own or not.
  FileDigests objects;
  /// Those that the command names, and the profiler's.
  FileDigests others;
  bool operator==(const RunInputs&) const = default;
};

struct RunResult {
  RunSummary summary;
  /// With their levels.
  Findings findings;
  /// Missing if the run failed, and so is not compared with others.
  std::optional<Observation> observation;
  /// Most runs of a program are alike in these two, and share one copy.
  std::shared_ptr<const GoldenPart> golden;
  std::shared_ptr<const RunInputs> inputs;
  /// Stands for how it was run and judged.
  Digest key;
  /// Those that it left in its folder.
  FileDigests files;
  /// It ended by a signal that a user or a scheduler sends, which says nothing of the program.
  bool was_killed = false;
};

/// What only the machine that ran a program can tell.
struct ProgramFacts {
  /// What its golden file depends on.
  Toolchain toolchain;
  /// The compilers that its own objects name.
  std::string compiler;
  /// Stands for their code and data, which are the same whichever folder they were built in.
  Digest code;
  Strings notices;
};

/// The golden files of one program.
struct GoldenFiles {
  struct File {
    std::string path_in_repository;
    std::string text;
  };
  /// As it is shown, and from the repository's root.
  std::string folder;
  std::string folder_in_repository;
  std::map<std::string, File> by_path;
};

/// What was found of one program beyond its single runs. The findings have their levels.
struct ProgramResult {
  /// Between the repeats of each cell.
  std::vector<Findings> cells;
  /// Between the settings.
  Findings comparison;
  Findings golden;
  Strings notices;
  /// The golden file that `--update` changed.
  std::string updated;
  /// What `--update` would change, if it was not given.
  std::string patch;
  ProgramFacts facts;
};

/// By an object's file name, the own addresses that ran and where each came from.
using Origins = std::map<std::string, std::vector<std::pair<Origin, std::vector<uint64_t>>>>;

}  // namespace samegrind
