// A built tree other than the checkout, with its samples. It is measured a cell at a time, as the
// checkout turns out to need it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "model/baseline.h"
#include "runs/layouts.h"
#include "runs/sampling.h"
#include "runs/trees/base_suite.h"

namespace samegrind {

/// `Case::key`, and the name of a setting.
using CellKey = std::pair<std::string, std::string>;

/// What all the sides of one comparison share. It must outlive them.
struct SideContext {
  /// The checkout's.
  const Plan& plan;
  const Profiler& profiler;
  Executor& executor;
  const Listener& listener;
  /// For a tree's own version of the suite.
  const Variables& defines;
  /// See `base_suite_of`.
  const Selection* all = nullptr;
};

/// Nothing if the tree has no such file, or none that this version reads.
std::optional<Suite> suite_in(const Tree& tree, const SideContext& context);

class Side {
 public:
  /// Finds the tree's cases. `title` is for progress, as "base"; `name` is that of its baseline.
  Side(const SideContext& context, const std::string& title, std::string name,
       std::unique_ptr<Tree> built, const Strings& borrowed = {});

  /// Passes over the cells that it lacks or has measured. Both return false after an interrupt.
  bool measure(const std::set<CellKey>& cells);
  /// Those of the cells that it has measured in one way, in another.
  bool settle_again(const std::set<CellKey>& cells, Sampling had, Sampling wanted);
  /// See `Store::share_with`.
  void share_with(Store& twin) { store_.share_with(twin); }
  /// Returns false if the cache cannot be written.
  bool finish() { return measurer_.finish(); }

  [[nodiscard]] const Tree& tree() const { return *tree_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// It grows with each cell. Its files last as long as this does.
  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  [[nodiscard]] const CellTotals* totals(const CellKey& cell) const {
    return baseline_.totals(cell.first, cell.second);
  }
  [[nodiscard]] ComparedCell::Place place_of(const CellKey& cell) {
    return {&measurer_, run_of(cell, 0)};
  }
  /// The usable ones, of a cell that has totals.
  [[nodiscard]] Samples repeats_of(const CellKey& cell) const {
    return usable_among(repeats_.at(cell));
  }

 private:
  [[nodiscard]] PlannedRun run_of(const CellKey& cell, unsigned repeat) const;
  /// Each cell, for another side that is measured in that way.
  bool settle(const std::map<CellKey, Sampling>& cells);
  [[nodiscard]] std::optional<Finding> use_of_checkout(const Samples& runs);

  const SideContext& context_;
  std::string title_;
  std::unique_ptr<Tree> tree_;
  BaseSuite suite_;
  Plan plan_;
  TemporaryFolder results_;
  Store store_;
  Measurer measurer_;
  Baseline baseline_;
  /// Of its plan's cases, by their keys.
  std::map<std::string, size_t> indexes_;
  std::map<CellKey, std::vector<Sample>> repeats_;
  InputFiles files_;
  size_t runs_done_ = 0;
};

}  // namespace samegrind
