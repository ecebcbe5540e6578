// Settings are verified, not assumed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/executor.h"
#include "engine/valgrind/probe.h"
#include "model/report.h"

namespace samegrind {

/// Probes settings under one profiler, each distinct model and list of hwcaps once.
class SettingVerifier {
 public:
  SettingVerifier(const Profiler& profiler, Executor& executor)
      : profiler_(profiler), executor_(executor) {}

  std::vector<SettingSummary> verify(const std::vector<Setting>& settings);

  /// For each of the settings that has a CPU model which cannot be had here, the reason.
  std::map<std::string, std::string> unavailable(std::vector<Setting> settings);
  /// Throws a machine error for the first of those that is not optional.
  void require_models(std::vector<Setting> settings);

  /// The baseline, and each candidate that selects what none before it does.
  std::vector<Setting> automatic();

  /// What glibc selects on the CPU that the profiler presents. Throws if that cannot be probed.
  const Probe& baseline();
  /// Of a setting that has been probed.
  [[nodiscard]] const Probe& probe_of(const Setting& setting) const {
    return probes_.at({setting.cpu, setting.hwcaps});
  }

 private:
  void probe(const std::vector<Setting>& settings);

  std::string name_of(const Variant& variant);

  const Profiler& profiler_;
  Executor& executor_;
  std::map<std::pair<std::string, Strings>, Probe> probes_;
};

/// All that can be said of a setting without a probe.
SettingSummary unprobed(const Setting& setting);

}  // namespace samegrind
