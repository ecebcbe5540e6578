// Samples by the content of their job. Whatever is reused comes from here: the runs of an earlier
// attempt for `--resume`, and those of an earlier command for a base.
//
// A key stands for all that is known of a job beforehand (runs/identity.h). Which files it uses
// only shows as it runs, so a sample lists them, and stands only while each is as it was. Nothing
// can tell all that a build depends on, so this holds for the programs too: a base is always built,
// and its samples stand if what is loaded of it is the same again.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "runs/identity.h"
#include "runs/results/cached_journal.h"
#include "runs/results/journal.h"
#include "runs/trees/tree.h"

namespace samegrind {

enum class Reuse {
  nothing,
  /// What the results folder has from an earlier attempt.
  results,
  /// What the cache has of the tree's commit. Such a sample has only its costs.
  cache,
};

/// The store of one tree's plan. Any thread may call `find` and `add`.
class Store {
 public:
  /// Opens the results folder, removes the files of all that cannot be reused, and begins a journal
  /// with the header and the settings of `start`.
  Store(const Plan& plan, const Tree& tree, const Profiler& profiler, Executor& executor,
        const std::string& out, Reuse reuse, const PlanRecord& record = {},
        JournalContent start = {});

  /// Nothing if the job has to be run.
  [[nodiscard]] std::optional<Sample> find(const PlannedRun& run);
  /// Why that is, as the end of a sentence.
  [[nodiscard]] std::string why_missing(const PlannedRun& run);
  /// Gives it its key. If the tree is a commit, the sample is for the cache too, since today's
  /// change is tomorrow's base.
  void add(const PlannedRun& run, Sample& sample);
  /// From now on, it also finds what that store of another tree is given, if the job and all that
  /// it has loaded and read are the same here.
  void share_with(Store& twin);
  /// Returns false if the cache cannot be written.
  bool save() { return !cached_ || cached_->save(); }

  /// The comparisons of a case whose samples all stand, since the files that would explain a
  /// difference may be gone. Null if there are none.
  [[nodiscard]] const CaseVerdict* earlier_verdict(const Case& subject) const;
  /// The cases that had failed in an earlier attempt, and will be judged anew.
  [[nodiscard]] const std::set<std::string>& lost_failures() const { return lost_failures_; }
  /// When the samples were begun.
  [[nodiscard]] const std::string& started() const { return started_; }

  [[nodiscard]] const ResultsFolder& results() const { return results_; }
  RunIdentity& identity() { return identity_; }
  Journal& journal() { return journal_.value(); }

 private:
  [[nodiscard]] Digest key_of(const PlannedRun& run) const;
  /// Empty if nothing speaks against that sample by itself.
  std::string objection_to(const Sample& sample);
  std::vector<Sample*> repeats_that_stand(size_t subject);
  std::optional<Sample> find_in_twin(const PlannedRun& run);
  /// Gives its costs to the cache, and to the stores that share with this one.
  void pass_on(const PlannedRun& run, const Sample& sample);
  void take_over(size_t subject, const CaseRecord* verdict);

  const Plan& plan_;
  Reuse reuse_;
  ResultsFolder results_;
  RunIdentity identity_;
  std::optional<CachedJournal> cached_;
  std::optional<Journal> journal_;
  /// All that was stored, by its keys. The repeats of the plan that stand are `is_reused`.
  std::map<Digest, Sample> earlier_;
  std::set<std::string> earlier_folders_;
  std::map<std::string, CaseRecord> verdicts_;
  std::set<std::string> lost_failures_;
  std::string started_;
  Store* twin_ = nullptr;
  /// If it is another's twin: the costs of its samples, by their jobs and with portable inputs.
  std::optional<std::map<Digest, Sample>> shared_;
  std::mutex mutex_;
};

}  // namespace samegrind
