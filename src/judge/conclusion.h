// From the judged cases, whether they ran here or in shards, to the results that are stored and
// shown.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "judge/golden/golden_judge.h"
#include "model/report.h"
#include "runs/plan.h"
#include "runs/results/journal.h"

namespace samegrind {

/// In the plan's order, whatever the order of the work was. What an interrupt kept from finishing
/// stays empty.
struct JudgedMatrix {
  explicit JudgedMatrix(const Plan& plan);

  /// The case's runs in this shard. The first call makes room for them.
  std::span<Sample> runs_of(const Plan& plan, size_t subject);
  /// The repeats of one run's cell, until that case's are set aside.
  std::span<Sample> repeats_of(const Plan& plan, const PlannedRun& run);
  /// Takes the cells that were left out whole from a judged case's runs and from its verdict. They
  /// are most of a large matrix.
  void set_aside_left_out(const Plan& plan, size_t subject);

  struct LeftOutCell {
    size_t setting = 0;
    /// See `Sample` for both.
    bool is_needless = false;
    std::string same_as;
  };
  /// These three are by case.
  std::vector<std::vector<Sample>> runs;
  std::vector<std::vector<LeftOutCell>> left_out;
  std::vector<CaseVerdict> cases;
  /// Of the cases that only the base's workload has, or that only pass there.
  TotalsVerdict vanished;
  std::optional<EditedLines> edited_lines;
  SettingsRecord settings;
  Provenance provenance;
  /// An interrupt came before the further runs that some totals need.
  bool has_waiting_totals = false;
  /// Only for `merge`.
  std::optional<MeasuredSources> sources_of_shards;
};

/// Gives the text of `report.json`; the renderers lie in a later folder.
using JsonRenderer = std::function<std::string(const Report&)>;

/// Applies the waivers, and stores the results. The levels of `later`, which only `merge` has, beat
/// those that the runs were judged with. `adjust` may add to the results first.
Results conclude(const Plan& plan, const PlanRecord& record, JudgedMatrix judged,
                 const ResultsFolder& folder, const JsonRenderer& json_of,
                 const Selection& later = {}, const std::function<void(Results&)>& adjust = {});

// Golden files of the level `total`. All the cases of a program share one, so it is recorded, or
// proposed, once they have all been judged.

/// One judge for each planned case with a golden check. `files_of` is asked once for each file's
/// first case.
GoldenJudges golden_judges(const ExpandedSuite& suite, const std::vector<PlannedCase>& cases,
                           bool update, const std::function<GoldenFiles(size_t subject)>& files_of);

/// What comes of each file is added to the verdict of its first case in this shard.
void judge_total_files(const Plan& plan, const GoldenJudges& goldens, JudgedMatrix& judged);

/// Gives what one run of the whole plan would have, and stores it in `out`. It needs neither the
/// suite nor its programs. Of `asked`, the levels and `strict` count.
Results merge_shards(const Strings& folders, const std::string& out, const Selection& asked,
                     const JsonRenderer& json_of);

}  // namespace samegrind
