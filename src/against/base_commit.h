// `run --against`: an earlier commit, built and profiled here.
#pragma once

#include <functional>
#include <string>

#include "against/base_cache.h"
#include "against/base_suite.h"
#include "against/base_tree.h"
#include "base/files.h"
#include "base/temporary.h"
#include "matrix/matrix.h"

namespace samegrind {

struct BaseOptions {
  std::string ref;
  /// The suite's variables, for the base's version of the suite.
  Variables defines;
  std::function<void(std::string_view)> progress;
  std::function<void(std::string_view)> remark;
};

class BaseCommit {
 public:
  /// Throws an input error unless the suite can be built, lies in a repository, and that has the
  /// commit.
  BaseCommit(const Suite& suite, BaseOptions options, Executor& executor);

  /// Builds the checkout as it is, reads its suite again with `reload`, and runs that against this
  /// commit. Throws an input error if the checkout does not build.
  Report judge(const Suite& suite, const std::function<Suite()>& reload, MatrixOptions matrix);

 private:
  void build_checkout(const Suite& suite);
  /// What the plan's shard needs of the base. Its files last as long as this does.
  Baseline profile(const Plan& plan, const Profiler& profiler);
  /// After that, for the cells that the checkout's runs have turned out to need.
  void extend(const CellSampling& cells, Baseline& baseline);
  /// If the checkout has no edits, caches its results as its commit's, since that is likely to be
  /// the base of the next change. They must be of a whole suite.
  void remember_checkout(const Report& report) const;

  void require_programs_inside(const Plan& plan) const;
  [[nodiscard]] std::optional<ProgramBaseline> build();
  /// Under the settings of these names, or without any under those that it needs.
  Baseline measure(const Suite& suite, const Strings& settings, const CellSampling& cells);
  [[nodiscard]] std::optional<ProgramBaseline> use_of_checkout(const Matrix& matrix) const;
  [[nodiscard]] CachedBase cached(const std::string& commit, const std::string& root,
                                  const std::vector<Program>& programs, const Strings& settings,
                                  const CellSampling& cells) const;
  [[nodiscard]] Baseline failed(const ProgramBaseline& failure) const;

  BaseOptions options_;
  Executor& executor_;
  std::string repository_;
  std::string id_;
  /// "main (1a2b3c4d5e)".
  std::string name_;
  TemporaryFolder results_;
  size_t results_made_ = 0;
  /// The commit that the checkout is, if it has no edits.
  std::string checkout_commit_;

  // `profile` sets these.
  std::optional<CachedBase> cached_checkout_;
  /// The checkout's suite, with only the programs whose totals are judged.
  Suite present_;
  Profiler profiler_;
  std::optional<BaseTree> tree_;
  BaseSuite base_;
};

}  // namespace samegrind
