#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/settings.h"
#include "runs/plan.h"

namespace samegrind {

/// Decides which runs to make, a wave at a time. What a suite or the command line names is in the
/// first wave. A setting that `auto` has added waits for the baseline, whose runs show whether it
/// can make a difference:
///
///  - A CPU model can if the program asks the processor.
///  - Hwcaps can if, for a function that the program uses, glibc would choose code that has not run
///    under any setting yet. Once two settings disagree, any new mixture of such code can;
///    and so it can where costs have limits, since those hold for each setting.
///
/// A case keeps its profiles until its last wave, so very many cases are taken a slice at a time.
///
/// Any thread may call this.
class OptionalRuns {
 public:
  /// `verifier` has probed the settings of `auto`.
  OptionalRuns(const Plan& plan, const Selection& selection, const SettingVerifier& verifier);

  struct Needless {
    PlannedRun run;
    /// A setting that has all the same code, if there is one.
    std::string same_as;
    /// Those of the run that decided it, so that `--resume` keeps or drops both.
    std::shared_ptr<const RunInputs> inputs;
  };
  struct Wave {
    std::vector<PlannedRun> runs;
    std::vector<Needless> needless;
  };

  /// A case whose earlier runs have not all been noted has nothing in it.
  Wave next_wave();
  /// Takes each run of a wave, also one that could not be made.
  void note(const PlannedRun& planned, const Sample& run);

  /// Of the whole shard, as far as that is known by now.
  [[nodiscard]] size_t runs_to_make() const;

 private:
  struct Cell {
    /// In any repeat. It is lost with the first that cannot tell.
    std::optional<std::set<std::string>> selected = std::set<std::string>();
    std::shared_ptr<const RunInputs> inputs;
    /// What own code did and printed.
    std::set<std::array<Digest, 3>> outcomes;
  };
  struct CaseState {
    std::vector<size_t> undecided;
    /// By setting.
    std::map<size_t, Cell> made;
    size_t awaited = 0;
    bool asks_cpu = false;
  };

  void decide(size_t subject, Wave& wave);
  void want(size_t subject, size_t setting, Wave& wave);
  [[nodiscard]] bool choose_alike(size_t a, size_t b, const Cell& judging_by) const;

  /// Whether all the code that the setting would choose has run, or will under the `planned` ones.
  [[nodiscard]] bool is_covered(size_t subject, size_t setting,
                                const std::vector<size_t>& planned) const;

  const Plan& plan_;
  /// By setting; null for a model, and for all unless `auto` chose them.
  std::vector<const Probe*> probes_;
  mutable std::mutex mutex_;
  std::vector<CaseState> cases_;
  /// The first waves of the slices that are still to come, the last first.
  std::vector<Wave> slices_;
  size_t wanted_ = 0;
};

}  // namespace samegrind
