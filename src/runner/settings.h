// Settings are verified, not assumed.
#pragma once

#include <string>
#include <vector>

#include "model/report.h"
#include "runner/symbolizer.h"
#include "valgrind/probe.h"

namespace samegrind {

struct Verified {
  SettingSummary summary;
  /// Why its hwcaps could not be probed; empty if they were, or if it has none.
  std::string failure;
};

/// Probes settings under one profiler, each distinct list of hwcaps once.
class SettingVerifier {
 public:
  SettingVerifier(const Profiler& profiler, Supervisor& supervisor, Symbolizer& symbolizer)
      : profiler_(profiler), supervisor_(supervisor), symbolizer_(symbolizer) {}

  std::vector<Verified> verify(const std::vector<Setting>& settings);

  /// The baseline, and each candidate that selects what none before it does.
  std::vector<Setting> automatic();

  /// What glibc selects on the CPU that the profiler presents. Throws if that cannot be probed.
  const Probe& baseline();

 private:
  void probe(const std::vector<Setting>& settings);
  std::string name_of(const Variant& variant);

  const Profiler& profiler_;
  Supervisor& supervisor_;
  Symbolizer& symbolizer_;
  std::map<Strings, Probe> probes_;
};

/// All that can be said of a setting without a probe.
SettingSummary unprobed(const Setting& setting);

}  // namespace samegrind
