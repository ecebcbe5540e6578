#pragma once

#include <string>
#include <vector>

#include "hunt/outcome.h"
#include "runner/plan.h"
#include "runner/symbolizer.h"

namespace samegrind {

/// One program as a hunt sees it: what can be varied for it, and the command for each trial.
class Subject {
 public:
  /// `settings` are the suite's, of which the first is the baseline.
  Subject(const Suite& suite, const PlannedProgram& planned, const std::vector<Setting>& settings,
          Symbolizer& symbolizer);

  /// Without the paths of the standard streams.
  [[nodiscard]] Command command_of(const Trial& trial, const Profiler& profiler,
                                   const ProfilerOutput& output) const;
  /// What the preloaded library reads from its descriptor.
  [[nodiscard]] static std::string control_text(const Trial& trial);
  /// The CPU setting of a variant, in words.
  [[nodiscard]] std::string setting_of(unsigned variant) const;

  /// Whether that setting differs from the first by its hwcaps alone.
  [[nodiscard]] bool has_placebo(unsigned variant) const {
    return settings_[setting_index(variant)].env == settings_[0].env;
  }
  [[nodiscard]] const Strings& all_profiler_args() const { return profiler_args_; }

  /// Stops pinning a factor whose pin the program cannot bear.
  void unpin(Factors factors);

  const Program& program;
  Policy policy;
  /// What a pinned run holds still, and what a trial may vary.
  Factors pinned = pinnable_factors | Factors{Factor::thread_schedule};
  Factors variable = pinnable_factors;
  bool is_static = false;
  bool has_sources = false;
  /// The loader, if it can place the executable anywhere.
  std::string loader;

 private:
  [[nodiscard]] size_t setting_index(unsigned variant) const;
  [[nodiscard]] Strings environment_of(const Trial& trial) const;

  Strings profiler_args_;
  std::vector<Setting> settings_;
};

}  // namespace samegrind
