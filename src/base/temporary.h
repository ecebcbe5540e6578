// Folders that do not outlast a command, even one that is killed.
#pragma once

#include <memory>
#include <string>

#include "base/fd.h"

namespace samegrind {

/// TMPDIR, or /tmp.
std::string temporary_files_folder();

/// A new private folder, removed with all that is in it. It is locked as long as it is in use,
/// which tells it from one that a killed command has left.
class TemporaryFolder {
 public:
  TemporaryFolder();
  /// Takes over a folder that the caller has just made, wherever and under whatever name.
  explicit TemporaryFolder(std::string made);
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  Fd lock_;
  /// For a folder that was taken over: one of the usual kind, with a link to it.
  std::unique_ptr<TemporaryFolder> signpost_;
};

/// Removes those of this user that are no longer in use.
void remove_abandoned_folders();

}  // namespace samegrind
