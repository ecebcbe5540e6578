#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "judge/golden/file.h"
#include "model/baseline.h"
#include "model/finding.h"
#include "model/sample.h"
#include "model/suite.h"

namespace samegrind {

/// What the runs of one program bring to its golden file.
struct GoldenInput {
  /// The usable ones, in the plan's order.
  const Samples& runs;
  const Toolchain& toolchain;
  /// All that the other checks found in the program, after the waivers.
  const Findings& earlier;
  bool all_usable = true;
  /// A part of the settings cannot tell whether one file holds under all.
  bool other_shards_have_more = false;
  /// Each case and setting that was not profiled, since it would have run like another. What a file
  /// has of it would grow stale.
  std::set<std::pair<std::string, std::string>> needless;
};

/// For `GoldenInput::needless`.
std::set<std::pair<std::string, std::string>> needless_among(std::span<const Sample> runs);

struct GoldenVerdict {
  /// Without their levels.
  Findings findings;
  /// The file that `--update` changed, or without that option what it would change.
  std::string updated;
  std::string patch;
};

/// Holds one case against its golden files, or records one. At the level `total`, all the cases
/// of a program share one.
class GoldenJudge {
 public:
  /// The files are parsed at once, so that a damaged one stops the command before anything runs.
  /// The suite and the case must outlive this.
  GoldenJudge(const ExpandedSuite& suite, const Case& subject, GoldenFiles files, bool update);

  [[nodiscard]] GoldenVerdict judge(const GoldenInput& input) const;
  /// For a program of the level `total`.
  [[nodiscard]] Baseline baseline(const Case& subject, const Toolchain& toolchain) const;
  /// Only the name of its file of totals, and the measurements that that lists.
  [[nodiscard]] Baseline listing() const;
  [[nodiscard]] bool updates() const { return update_; }
  [[nodiscard]] const GoldenFiles& files() const { return files_; }

 private:
  [[nodiscard]] GoldenVerdict judge_totals(const GoldenInput& input) const;
  /// Writes the file, unless there is a reason not to.
  void record(const std::function<Golden()>& proposal, const std::string& reason,
              GoldenVerdict& verdict) const;
  const ExpandedSuite& suite_;
  const Case& subject_;
  const Program& program_;
  GoldenFiles files_;
  std::vector<Golden> goldens_;
  bool update_;
};

/// By planned case; null for one without a golden check.
using GoldenJudges = std::vector<std::shared_ptr<const GoldenJudge>>;

}  // namespace samegrind
