// The journal of a results folder: what each run and program came to, added as it is known. From
// it the store takes what can be reused, and `merge` finishes the checks that span shards.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "model/function_names.h"
#include "model/report.h"
#include "model/sample.h"
#include "suite/selection.h"

namespace samegrind {

/// Says which shards belong together.
struct JournalHeader {
  std::optional<Shard> shard;
  Provenance provenance;
  /// Each part of the plan by name, or a digest of it. The paths of a machine do not count.
  std::map<std::string, std::string> plan;
};

struct PlanRecord {
  /// Only what judging needs is stored: no command, and no value of a variable.
  ExpandedSuite suite;
  Selection selection;
  Invocation invocation;
  /// The golden files that no program uses.
  Strings orphans;
  /// Of the programs, cases and regions that only the baseline has, and of files that it lacks.
  /// They lack their levels.
  Findings gone;
};

/// Of the settings that the shard uses.
struct SettingsRecord {
  std::vector<SettingSummary> settings;
  Findings findings;
};

/// What only the machine that ran a program can tell.
struct CaseFacts {
  /// What its golden file depends on.
  Toolchain toolchain;
  /// The compilers that its own objects name.
  std::string compiler;
  /// Stands for their code and data, which are the same whichever folder they were built in.
  Digest code;
  Findings notes;
  /// Only if the suite has a CPU model.
  std::vector<CpuVariant> variants;
};

/// What was found of one case beyond its single runs. The findings have their levels.
struct CaseVerdict {
  /// Between the repeats of each cell.
  std::vector<Findings> cells;
  /// What each cell's totals came to, which for a noisy one is not what its repeats did.
  std::vector<CellTotals> cell_totals;
  /// Between the settings.
  Findings comparison;
  std::vector<CpuPath> cpu_paths;
  Findings golden;
  /// Of the file of totals that it shares with the program's other cases. They are not stored.
  Findings shared;
  Findings notes;
  /// The golden file that `--update` changed.
  std::string updated;
  /// What `--update` would change, if it was not given.
  std::string patch;
  CaseFacts facts;
  /// Only of the cells in this shard, since only this machine has their baseline.
  TotalsVerdict regression;
};

struct CaseRecord {
  /// Its `Case::key`.
  std::string name;
  /// Stands for the runs that were judged.
  Digest key;
  CaseVerdict verdict;
  /// Only where `merge` has to judge them. Of the cases that share a file, the first has it.
  GoldenFiles goldens;
};

/// Written last, so that a folder that has it is whole.
struct Manifest {
  /// False after an interrupt.
  bool complete = false;
  /// Those at the folder's top.
  FileDigests files;
  /// The folders of the runs whose files were kept.
  Strings kept;
};

struct JournalContent {
  std::optional<JournalHeader> header;
  SettingsRecord settings;
  /// In the order in which they were added.
  std::vector<Sample> runs;
  /// By `Case::key`.
  std::map<std::string, CaseRecord> cases;
  /// Of the cases that only the base's workload has.
  TotalsVerdict vanished;
  std::optional<EditedLines> edited_lines;
  size_t skipped_lines = 0;
};

/// All that is whole, and nothing if there is no file. Without the suite's secrets, the inputs
/// whose paths hold one count as changed.
JournalContent salvage_journal(const std::string& path, const Variables& secrets = {});
/// These two are large, and needed of few shards. They throw a machine error for a damaged line.
PlanRecord read_plan(const std::string& path);
AddressPlaces read_places(const std::string& path, const std::string& program);

/// Any thread may add to it.
class Journal {
 public:
  /// Replaces the file in one step, with that content.
  Journal(std::string path, const PlanRecord& plan, JournalContent& content);

  /// Also makes the run share the parts that an earlier one has too.
  void add(Sample& run);
  void add(const CaseRecord& program);
  void add(const TotalsVerdict& vanished);
  void add(const EditedLines& lines);
  void add(const std::string& program, const AddressPlaces& places);

 private:
  std::string lines_of(Sample& run);

  std::string path_;
  Variables secrets_;
  std::mutex mutex_;
  /// What has been written, by its digest.
  std::map<Digest, std::shared_ptr<const GoldenSample>> golden_parts_;
  std::map<Digest, std::shared_ptr<const RunInputs>> inputs_;
  std::map<Digest, std::shared_ptr<const Findings>> attribution_;
};

}  // namespace samegrind
