#pragma once

#include <array>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "base/text.h"

namespace samegrind {

/// The names of the files at the top of a results folder.
namespace results_file {
constexpr const char* marker = "samegrind-results";
/// The folders below `runs` that samegrind made, one a line.
constexpr const char* folders = "samegrind-folders";
constexpr const char* report = "report.json";
constexpr const char* patch = "golden.patch";
constexpr const char* journal = "samegrind-journal";
constexpr const char* summary = "samegrind-summary";
/// A folder; see runs/results/breakdowns.h.
constexpr const char* breakdowns = "samegrind-costs";
/// The summary comes first, since it vouches for the others.
inline constexpr std::array all_but_marker = {summary, report, patch, journal};
}  // namespace results_file

/// The paths of the files at its top.
Strings results_paths(const std::string& folder);

/// Why this version cannot read the folder, as the end of a sentence about it; empty if it can.
std::string why_not_results(const std::string& path);

/// What `--out` names: `report.json`, and a folder `runs/PROGRAM/SETTING/REPEAT` for each run.
class ResultsFolder {
 public:
  enum class Earlier { remove, resume };

  /// Locks the folder and removes the results of an earlier run, but no other file. To resume, its
  /// journal and runs stay.
  explicit ResultsFolder(const std::string& path, Earlier earlier = Earlier::remove);

  /// Relative to the results folder.
  static std::string run_folder(const std::string& program, const std::string& setting,
                                unsigned repeat);

  /// Absolute.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// The absolute path of something in the folder.
  [[nodiscard]] std::string path_of(const std::string& relative) const;

  void write_report(std::string_view json) const;
  /// These take what `run_folder` gives. The first returns the absolute path, and refuses a folder
  /// in which it would overwrite another's files. Any thread may call it.
  std::string make_run(const std::string& relative) const;
  void remove_run(const std::string& relative) const;
  void remove_runs_but(const std::set<std::string>& kept) const;

 private:
  void find_runs(const std::string& relative, int depth, std::set<std::string>& found) const;
  void store_list() const;

  std::string path_;
  Fd lock_;
  mutable std::recursive_mutex mutex_;
  /// A user's copy of a run looks just like one, so only those listed here are ever removed.
  mutable std::set<std::string> made_;
};

}  // namespace samegrind
