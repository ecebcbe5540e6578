#pragma once

#include <string>
#include <string_view>

#include "base/fd.h"

namespace samegrind {

/// The names of the files in one run's folder.
namespace run_file {
/// Then "callgrind.out.2" and on, for further processes.
constexpr const char* profile = "callgrind.out";
constexpr const char* output = "stdout";
constexpr const char* errors = "stderr";
constexpr const char* log = "profiler.log";
/// In a hunt, what the preloaded library is to vary.
constexpr const char* variation = "variation";
/// What the profiler writes, with a process id after each, until it is collected.
constexpr const char* raw_profile = "callgrind.raw";
constexpr const char* raw_log = "profiler.raw";
}  // namespace run_file

/// What `--out` names: `report.json`, and a folder `runs/PROGRAM/SETTING/REPEAT` for each run.
class ResultsFolder {
 public:
  static constexpr const char* patch_name = "golden.patch";

  /// Locks the folder and removes the results of an earlier run, but no other file.
  explicit ResultsFolder(const std::string& path);

  /// Relative to the results folder.
  static std::string run_folder(const std::string& program, const std::string& setting,
                                unsigned repeat);

  /// The absolute path of something in the folder.
  [[nodiscard]] std::string path_of(const std::string& relative) const;

  void write_report(std::string_view json) const;
  /// Takes a `run_folder`.
  void remove_run(const std::string& relative) const;

 private:
  std::string path_;
  Fd lock_;
};

}  // namespace samegrind
