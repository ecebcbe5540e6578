// The journal of a results folder: what each run and program came to, added as it is known. From
// it `run --resume` goes on after a crash, and `merge` finishes the checks that span shards.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "model/results.h"
#include "model/run_result.h"
#include "model/selection.h"

namespace samegrind {

/// Says which shards belong together.
struct Heading {
  std::optional<Shard> shard;
  Provenance provenance;
  /// Each part of the plan by name, or a digest of it. The paths of a machine do not count.
  std::map<std::string, std::string> plan;
};

struct PlanRecord {
  /// Only what judging needs is stored: no command, and no value of a variable.
  Suite suite;
  Selection selection;
  Invocation invocation;
  /// The golden files that no program uses.
  Strings orphans;
};

/// Of the settings that the shard uses.
struct SettingsRecord {
  std::vector<SettingSummary> settings;
  Findings findings;
};

struct ProgramRecord {
  std::string name;
  /// Stands for the runs that were judged.
  Digest key;
  ProgramResult result;
  /// Only where other shards have more of the program's cells.
  GoldenFiles goldens;
};

/// Written last, so that a folder that has it is whole.
struct Seal {
  /// False after an interrupt.
  bool complete = false;
  /// Those at the folder's top.
  FileDigests files;
  /// The folders of the runs whose files were kept.
  Strings kept;
};

struct JournalContent {
  std::optional<Heading> heading;
  SettingsRecord settings;
  /// By `RunSummary::folder`.
  std::map<std::string, RunResult> runs;
  std::map<std::string, ProgramRecord> programs;
  size_t skipped_lines = 0;
};

/// All that is whole, and nothing if there is no file.
JournalContent salvage_journal(const std::string& path);
/// These two are large, and needed of few shards. They throw a machine error for a damaged line.
PlanRecord read_plan(const std::string& path);
Origins read_origins(const std::string& path, const std::string& program);

/// Any thread may add to it.
class Journal {
 public:
  /// Replaces the file in one step, with what is taken over from an earlier attempt.
  Journal(std::string path, const Heading& heading, const PlanRecord& plan,
          const SettingsRecord& settings, JournalContent& earlier);

  /// Also makes the run share the parts that an earlier one has too.
  void add(RunResult& run);
  void add(const ProgramRecord& program);
  void add(const std::string& program, const Origins& origins);

 private:
  std::string lines_of(RunResult& run);

  std::string path_;
  std::mutex mutex_;
  /// What has been written, by its digest.
  std::map<Digest, std::shared_ptr<const GoldenPart>> golden_parts_;
  std::map<Digest, std::shared_ptr<const RunInputs>> inputs_;
};

}  // namespace samegrind
