// Settings are verified, not assumed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "measure/executor.h"
#include "model/report.h"
#include "valgrind/probe.h"

namespace samegrind {

/// Probes settings under one profiler, each distinct list of hwcaps once.
class SettingVerifier {
 public:
  SettingVerifier(const Profiler& profiler, Executor& executor)
      : profiler_(profiler), executor_(executor) {}

  std::vector<SettingSummary> verify(const std::vector<Setting>& settings);

  /// The baseline, and each candidate that selects what none before it does.
  std::vector<Setting> automatic();

  /// What glibc selects on the CPU that the profiler presents. Throws if that cannot be probed.
  const Probe& baseline();

 private:
  void probe(const std::vector<Setting>& settings);
  std::string name_of(const Variant& variant);

  const Profiler& profiler_;
  Executor& executor_;
  std::map<Strings, Probe> probes_;
};

/// All that can be said of a setting without a probe.
SettingSummary unprobed(const Setting& setting);

}  // namespace samegrind
