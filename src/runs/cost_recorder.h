#pragma once

#include <map>
#include <mutex>

#include "engine/breakdown.h"
#include "engine/collect.h"
#include "model/toolchain.h"
#include "runs/plan.h"

namespace samegrind {

class Symbolizer;

/// The folder from which a suite's source files are named: its repository's, or else its own.
std::string project_root(const Suite& suite);

/// Gives runs their metrics, and stores their costs by line. Any thread may call it.
class CostRecorder {
 public:
  CostRecorder(const Suite& suite, Toolchain machine, Symbolizer& symbolizer)
      : suite_(suite),
        root_(project_root(suite)),
        machine_(std::move(machine)),
        symbolizer_(symbolizer) {}

  /// The run must be usable, and have its inputs.
  void record(const Case& subject, const RunFiles& files, Sample& run);

 private:
  struct Recorded {
    std::vector<MeasuredCost> costs;
    std::string uncounted;
    std::string newer_source;
  };

  void measure(const std::string& name, const Case& subject, std::span<const Profile> profiles,
               const OwnCode& own, const Sample& run, Recorded& recorded) const;

  const Suite& suite_;
  std::string root_;
  Toolchain machine_;
  Symbolizer& symbolizer_;
  mutable LineDigests lines_;
  std::mutex mutex_;
  /// By `Case::key` and content, since most repeats are equal.
  std::map<std::pair<std::string, Digest>, Recorded> known_;
};

}  // namespace samegrind
