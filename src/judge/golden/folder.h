// The golden files of a suite: `PROGRAM.golden`, and `PROGRAM@ID.golden` for further toolchains.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "judge/golden/file.h"
#include "model/case.h"

namespace samegrind {

class GoldenFolder {
 public:
  explicit GoldenFolder(const std::string& path);

  [[nodiscard]] GoldenFiles read(const std::string& program) const;

  /// The paths of the golden files that belong to none of these cases.
  [[nodiscard]] Strings orphans(const Cases& cases) const;

 private:
  /// As it is shown, and from the repository's root.
  std::string path_;
  std::string path_in_repository_;
  /// By the part of the name that stands for the program.
  std::map<std::string, Strings> files_;
};

/// Where a program's first golden file goes.
std::string usual_golden_path(const GoldenFiles& files, const std::string& program);

/// That of the `replaced` file, or else one that none of the program's `existing` files has.
std::string path_to_record(const GoldenFiles& files, const std::string& program,
                           const Toolchain& toolchain, const std::vector<Golden>& existing,
                           const Golden* replaced);

/// Throws an input error for a file that does not parse. With `for_update`, one with a merge
/// conflict gives its first side, and a program's only file is passed over, since it is about to be
/// replaced.
std::vector<Golden> parse_goldens(const GoldenFiles& files, const std::string& program,
                                  bool for_update);

/// Writes to `golden.path`. Returns whether the file changed. Comments and line endings stay.
bool save_golden(const Golden& golden);

/// What `save_golden` would do, for `git apply`.
std::string golden_patch(const GoldenFiles& files, const Golden& golden);

}  // namespace samegrind
