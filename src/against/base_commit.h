// `run --against`: an earlier commit, built and profiled here.
#pragma once

#include <functional>
#include <string>

#include "base/files.h"
#include "base/temporary.h"
#include "matrix/matrix.h"

namespace samegrind {

struct BaseOptions {
  std::string ref;
  /// The results folder and the cache's, which may lie in the checkout.
  Strings own_folders;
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

  [[nodiscard]] const std::string& id() const { return id_; }

  /// Builds the checkout as it is. Throws an input error if that fails.
  void build_checkout(const Suite& suite);

  /// What the plan's shard needs of the base. Its files last as long as this does.
  Baseline profile(const Plan& plan, const Profiler& profiler);
  /// If the checkout was a commit and nothing else before it was built, caches its results as that
  /// commit's, since it is likely to be the base of the next change. They must be of a whole suite.
  void remember_checkout(const Report& report) const;

 private:
  void require_programs_inside(const Plan& plan) const;
  [[nodiscard]] Digest key_of(const std::string& commit, const Plan& plan,
                              const Profiler& profiler) const;
  [[nodiscard]] std::optional<Baseline> from_cache(const Digest& key) const;
  Baseline build_and_profile(const Plan& plan, const Profiler& profiler, const Digest& key);
  [[nodiscard]] Baseline failed(const Plan& plan, const ProgramBaseline& failure) const;

  BaseOptions options_;
  Executor& executor_;
  std::string repository_;
  std::string id_;
  /// "main (1a2b3c4d5e)".
  std::string name_;
  TemporaryFolder results_;
  /// The commit that the checkout was, if it had nothing else; and the key of that as a base.
  std::string pristine_;
  std::optional<Digest> checkout_key_;
};

}  // namespace samegrind
