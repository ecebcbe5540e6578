// What totals are held against. A commit (runs/base.h), a results folder (runs/earlier_results.h)
// and a golden file (judge/golden/totals.h) each fill one in, and `regression` knows no other.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/keys.h"
#include "model/sample.h"
#include "model/toolchain.h"

namespace samegrind {

/// How a cell is compared although the change edits the workload; see runs/base.h.
struct SameWorkload {
  enum class Way {
    /// The change edits nothing else.
    nothing_to_judge,
    /// `new_code` takes the place of the checkout's totals.
    bases,
    /// The baseline's totals are those of the new workload.
    checkouts,
    impossible,
  };

  Way way = Way::nothing_to_judge;
  /// What the base's workload costs on the checkout's code.
  CellTotals new_code;
  /// Why it is impossible.
  Strings reasons;
};

struct CaseBaseline {
  /// By setting.
  std::map<std::string, CellTotals> cells;
  /// Why it lacks some.
  std::optional<Finding> failure;
  /// By setting. A cell without one is compared as it is.
  std::map<std::string, SameWorkload> same_workload;
};

/// What a change does to the source files outside the workload. Paths count from the project's
/// root.
struct SourceEdits {
  /// The lines that are new or read otherwise, by their present numbers.
  std::map<std::string, std::set<uint64_t>> lines;
  /// For the name of each constant or macro that means something else now, the edit that does it.
  std::map<std::string, StackFrame> definitions;
  /// The same for each line that names one of those, in any file.
  std::map<SourceLine, StackFrame> uses;
};

struct Baseline {
  /// For people: "main (1a2b3c4d5e)", or a path. Empty if there is no baseline.
  std::string name;
  /// By `Case::key`. One that it lacks is new.
  std::map<std::string, CaseBaseline> cases;
  /// All its programs, also those that were not profiled, with their tests or regions.
  std::map<std::string, Strings> listed;
  /// See `counting_version`.
  bool has_old_counts = false;
  /// This command has built both sides, so other flags of the compiler are its concern.
  bool is_built_here = false;
  /// What the change since then edits, if that is known.
  bool edits_workload = false;
  bool edits_code = false;
  std::optional<SourceEdits> edits;
  /// The checkout once more, if a fresh build of it gives other programs than its own build has.
  const Baseline* fresh_build = nullptr;
  /// What a report should say of it.
  Findings notes;

  /// A baseline that the user commits, and renews with `--update`.
  struct File {
    Toolchain toolchain;
    /// Of each total, by its measurement and setting.
    std::map<std::pair<std::string, std::string>, uint64_t> lines;
  };
  std::optional<File> file;

  /// These are null if it has none.
  [[nodiscard]] const CellTotals* totals(const std::string& key, const std::string& setting) const {
    return cases.contains(key) ? find_value(cases.at(key).cells, setting) : nullptr;
  }
  [[nodiscard]] const SameWorkload* same_workload(const std::string& key,
                                                  const std::string& setting) const {
    return cases.contains(key) ? find_value(cases.at(key).same_workload, setting) : nullptr;
  }
};

}  // namespace samegrind
