#pragma once

#include <string>
#include <vector>

#include "model/golden.h"

namespace samegrind {

/// The golden files of a suite: `PROGRAM.golden`, and `PROGRAM@ID.golden` for further toolchains.
class GoldenFolder {
 public:
  explicit GoldenFolder(const std::string& path);

  /// Where a program's first golden file goes.
  [[nodiscard]] std::string usual_path(const std::string& program) const;

  /// Throws an input error for a file that does not parse. With `for_update` that is passed over,
  /// since it is about to be replaced.
  [[nodiscard]] std::vector<Golden> load(const std::string& program, bool for_update) const;

  /// A path that none of the program's `existing` files has.
  [[nodiscard]] std::string new_path(const std::string& program, const Toolchain& toolchain,
                                     const std::vector<Golden>& existing) const;

  /// Writes to `golden.path`. Returns whether the file changed.
  [[nodiscard]] bool save(const Golden& golden) const;

  /// What `save` would do, for `git apply`.
  [[nodiscard]] static std::string patch_to(const Golden& golden);

  /// The paths of the golden files that belong to none of these programs.
  [[nodiscard]] Strings orphans(const Strings& programs) const;

 private:
  std::string path_;
  /// By the part of the name that stands for the program.
  std::map<std::string, Strings> files_;
};

}  // namespace samegrind
