#pragma once

#include <map>
#include <mutex>

#include "matrix/plan.h"
#include "measure/collect.h"
#include "model/toolchain.h"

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
  void record(const Program& program, const RunFiles& files, Measurement& run);

 private:
  struct Recorded {
    std::vector<UnitCost> costs;
    std::string uncounted;
    std::string newer_source;
  };

  void measure(const std::string& name, const Program& program, std::span<const Profile> profiles,
               const OwnCode& own, const Measurement& run, Recorded& recorded) const;

  const Suite& suite_;
  std::string root_;
  Toolchain machine_;
  Symbolizer& symbolizer_;
  std::mutex mutex_;
  /// By `Program::id` and content, since most repeats are equal.
  std::map<std::pair<std::string, Digest>, Recorded> known_;
};

}  // namespace samegrind
