// The other side of `run --against`: an earlier commit, built and profiled here. It is measured
// under just the settings, and in just the ways, that the checkout turns out to need.
//
// If the change edits the workload, the two do different jobs. A cell is then compared in the first
// of these ways that builds and passes:
//
//  1. The base's workload on the checkout's code, against the base.
//  2. The checkout, against its workload on the base's code.
//  3. The checkout against the base, if the case has used no file of the workload that was edited.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runs/side.h"
#include "runs/trees/workload.h"

namespace samegrind {

class Base {
 public:
  /// Throws an input error unless the suite can be built, lies in a repository, and that has the
  /// commit. `defines` are for the base's version of the suite.
  Base(const Suite& suite, const std::string& ref, Variables defines, Executor& executor,
       Listener listener);

  [[nodiscard]] const std::string& commit() const { return commit_; }
  /// Empty if it had edits before its own build.
  [[nodiscard]] const std::string& commit_of_checkout() const { return checkout_; }
  /// It grows with each of the two calls below. Its files last as long as this does.
  [[nodiscard]] const Baseline& baseline() const { return baseline_; }

  /// Throws an input error if it does not build.
  void build_checkout(const Suite& suite);
  /// Builds the commit, and finds there the cases whose totals the checkout's plan judges. The
  /// arguments must outlive the calls below, which return false after an interrupt.
  void prepare(const Plan& plan, const Selection& selection, const Profiler& profiler);
  /// Whether another side may have the same bytes of the run's program. If the checkout goes first,
  /// and its store is shared, such a program need only be measured once.
  bool may_have_same_code(const PlannedRun& run);
  void share_with(Store& checkout);
  /// The cells of these runs of the checkout.
  bool measure(const std::vector<PlannedRun>& runs);
  /// `settle_totals` for cells of the checkout, such that both sides are measured in the same way.
  bool settle_both_sides(Measurer& checkout, const std::vector<SampledCell*>& cells);
  /// A case of the base's workload for which the checkout has no totals.
  struct Vanished {
    const PlannedCase* planned;
    /// On the checkout's code; none if that could not be had.
    Samples runs;
  };
  /// Those that this shard is to judge, if the change edits both the workload and other code.
  /// `has_totals` is asked about the cases that the checkout still has, by their indexes.
  std::optional<std::vector<Vanished>> measure_vanished(
      const std::function<bool(size_t)>& has_totals);
  void finish();

 private:
  /// The base with one part of the change. It is built when it is first needed.
  struct Mixture {
    std::optional<Side> side;
    /// Why there is none, once that has been tried.
    std::string failure;
  };

  void sort_edits(const Tree& tree);
  [[nodiscard]] std::optional<Finding> build(std::unique_ptr<Tree> tree);
  /// Null if it does not build.
  Side* mixture(bool takes_code);
  bool compare(const std::set<CellKey>& cells);
  /// Whether the checkout's executable for the case has any code from outside the workload.
  bool has_other_code(const std::string& key);
  /// Whether the base has the same executable and libraries, as far as they are loaded.
  bool has_same_bytes(const Program& program);
  [[nodiscard]] const Program& program_of(const std::string& key) const;
  bool compare_on_bases_workload(std::set<CellKey>& open);
  /// The files of the project that the base's runs of the cell have used, from its root. Nothing if
  /// some of its code does not tell where it comes from.
  [[nodiscard]] std::optional<Strings> files_used(const CellKey& cell, bool with_inputs) const;
  /// For the cells that are compared with the checkout's own totals.
  bool settle_again(const std::vector<SampledCell*>& cells, Sampling had, Sampling wanted);
  [[nodiscard]] CellKey cell_of(const PlannedRun& run) const;

  std::string repository_;
  std::string commit_;
  Variables defines_;
  Executor& executor_;
  Listener listener_;
  std::string checkout_;
  Workload workload_;
  Baseline baseline_;
  /// Until `prepare` makes a side of it; see `Baseline::fresh_build`.
  std::unique_ptr<Tree> fresh_tree_;

  // `prepare` sets these, as far as it gets.
  std::optional<SideContext> context_;
  /// From the repository's root. A build file, or a source that has its tests in it, may be among
  /// both.
  Strings edited_code_;
  Strings edited_workload_;
  /// The files that are among both.
  std::map<std::string, EditedParts> divided_;
  /// By executable.
  std::map<std::string, bool> with_other_code_;
  Store* checkouts_store_ = nullptr;
  /// By object.
  std::map<std::string, bool> with_same_bytes_;
  std::optional<Side> base_;
  std::optional<Side> fresh_build_;
  Mixture new_code_;
  Mixture new_workload_;
};

}  // namespace samegrind
