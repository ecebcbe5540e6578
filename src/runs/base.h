// The other side of `run --against`: an earlier commit, built and profiled here. It is measured
// under just the settings, and in just the ways, that the checkout turns out to need.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/baseline.h"
#include "runs/sampling.h"
#include "runs/trees/base_suite.h"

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
  /// Builds the commit, and finds there the cases whose totals the checkout's plan judges. The plan
  /// and the profiler must outlive the calls below, which return false after an interrupt.
  void prepare(const Plan& plan, const Profiler& profiler);
  /// The cells of these runs of the checkout.
  bool measure(const std::vector<PlannedRun>& runs);
  /// `settle_totals` for cells of the checkout, such that both sides are measured in the same way.
  bool settle_both_sides(Measurer& checkout, const std::vector<SampledCell*>& cells);
  void finish();

 private:
  /// A fresh build of the checkout, which is measured like a base; see `Baseline::fresh_build`.
  Base(const Base& base, std::unique_ptr<Tree> built);

  /// By the indexes of a case and a setting in the base's own plan.
  using Cell = std::pair<size_t, size_t>;

  [[nodiscard]] std::optional<Finding> build(Strings& borrowed);
  /// Nothing if the base lacks the case.
  [[nodiscard]] std::optional<Cell> cell_of(const PlannedRun& run) const;
  [[nodiscard]] const CellTotals* totals_for(const PlannedRun& run) const;
  /// Those of these cells of the checkout that it has measured in one way, in another.
  bool settle_again(const std::vector<SampledCell*>& cells, Sampling had, Sampling wanted);
  /// Each cell, for a checkout that is measured in that way.
  bool settle(const std::map<Cell, Sampling>& cells);
  [[nodiscard]] std::optional<Finding> use_of_checkout(const Samples& runs);

  std::string repository_;
  std::string commit_;
  Variables defines_;
  Executor& executor_;
  Listener listener_;
  std::string checkout_;
  Baseline baseline_;
  std::unique_ptr<Base> fresh_build_;

  // `prepare` sets these, as far as it gets.
  const Plan* checkout_plan_ = nullptr;
  std::unique_ptr<Tree> tree_;
  BaseSuite suite_;
  std::optional<Plan> plan_;
  TemporaryFolder results_;
  std::optional<Store> store_;
  std::optional<Measurer> measurer_;
  std::map<std::string, size_t> indexes_;

  std::map<Cell, std::vector<Sample>> repeats_;
  InputFiles files_;
};

}  // namespace samegrind
