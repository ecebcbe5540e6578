#pragma once

#include <map>
#include <string>
#include <vector>

#include "judge/golden/file.h"
#include "model/finding.h"
#include "model/suite.h"

namespace samegrind {

/// All that the runs of one program have to say to its golden file.
struct ProgramSnapshots {
  struct UnderSetting {
    std::string setting;
    /// The distinct ones among the repeats: at least one, and more only for a flaky program.
    std::vector<const Snapshot*> snapshots;
  };

  std::vector<UnderSetting> settings;
  Toolchain toolchain;
  bool follows_schedule = false;
  bool has_children = false;
  bool has_debug_information = false;
  /// Where the functions are declared.
  std::map<std::string, SourceLine> declarations;
  /// The CPU models that `auto` adds, whether they ran or not. A file that has seen one has a
  /// section for it, if only an empty one.
  Strings optional_settings;
};

/// Findings if the options select nothing, which would make any golden file pass.
Findings check_selection(const GoldenOptions& options, const ProgramSnapshots& measured);

/// Holds the runs against the closest of the program's golden files. `expected_path` is where one
/// should be if there is none.
Findings check_golden(const GoldenOptions& options, const ProgramSnapshots& measured,
                      const std::vector<Golden>& goldens, const std::string& expected_path);

/// What the closest of the files holds that is not judged, or lacks that could be.
Strings unjudged_in(const GoldenOptions& options, const ProgramSnapshots& measured,
                    const std::vector<Golden>& goldens);

/// The golden file that the runs would replace; null if all are for other toolchains.
const Golden* golden_to_replace(GoldenLevel level, const Toolchain& toolchain,
                                const std::vector<Golden>& goldens);

/// The golden file that these runs make. What `previous`, if any, holds for settings of the suite
/// that did not run this time is kept.
Golden make_golden(GoldenLevel level, const ProgramSnapshots& measured, const Strings& all_settings,
                   const Golden* previous);

}  // namespace samegrind
