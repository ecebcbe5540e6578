#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "golden/golden.h"
#include "model/baseline.h"
#include "model/finding.h"
#include "model/measurement.h"
#include "model/suite.h"

namespace samegrind {

/// What the runs of one program bring to its golden file.
struct GoldenInput {
  /// The usable ones, in the plan's order.
  const Measurements& runs;
  const Toolchain& toolchain;
  /// All that the other checks found in the program, after the waivers.
  const Findings& earlier;
  bool all_usable = true;
  /// A part of the settings cannot tell whether one file holds under all.
  bool other_shards_have_more = false;
  /// Each unit and setting that was not profiled, since it would have run like another. What a file
  /// has of it would grow stale.
  std::set<std::pair<std::string, std::string>> needless;
};

/// For `GoldenInput::needless`.
std::set<std::pair<std::string, std::string>> needless_among(std::span<const Measurement> runs);

struct GoldenVerdict {
  /// Without their levels.
  Findings findings;
  Strings notices;
  /// The file that `--update` changed, or without that option what it would change.
  std::string updated;
  std::string patch;
};

/// Holds one program against its golden files, or records one. At the level `total`, all the units
/// of a program share one gate.
class GoldenGate {
 public:
  /// The files are parsed at once, so that a damaged one stops the command before anything runs.
  /// The suite and the program must outlive the gate.
  GoldenGate(const Suite& suite, const Program& program, GoldenFiles files, bool update);

  [[nodiscard]] GoldenVerdict judge(const GoldenInput& input) const;
  /// For a program of the level `total`.
  [[nodiscard]] Baseline baseline(const Program& unit, const Toolchain& toolchain) const;
  /// Only the name of its file of totals, and the measurements that that lists.
  [[nodiscard]] Baseline listing() const;
  [[nodiscard]] bool updates() const { return update_; }
  [[nodiscard]] const GoldenFiles& files() const { return files_; }

 private:
  [[nodiscard]] GoldenVerdict judge_totals(const GoldenInput& input) const;
  /// Writes the file, unless there is a reason not to.
  void record(const std::function<Golden()>& proposal, const std::string& reason,
              GoldenVerdict& verdict) const;
  const Suite& suite_;
  const Program& program_;
  GoldenFiles files_;
  std::vector<Golden> goldens_;
  bool update_;
};

/// By planned program; null for one without a golden check.
using GoldenGates = std::vector<std::shared_ptr<const GoldenGate>>;

}  // namespace samegrind
