#pragma once

#include <ctime>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/digest.h"
#include "engine/logs.h"
#include "model/sample.h"

namespace samegrind {

/// The content of the files that runs depend on, as each was when it was first asked for. Any
/// thread may call it.
class InputFiles {
 public:
  InputFiles();
  InputFiles(const InputFiles&) = delete;
  InputFiles& operator=(const InputFiles&) = delete;
  ~InputFiles();

  /// All zero for what is no readable file.
  Digest digest(const std::string& path);

  /// Throws a machine error if it has other content now: runs before and after would differ by no
  /// fault of the program.
  void require_unchanged(const std::string& path);

  /// What a run has found in the files that it did not write itself, as `RunInputs::opened`.
  /// A file that something else has changed since this was made gets a state that none has.
  FileDigests opened_in(const FileUse& use);
  /// The same for one of its keys, as that is now. A key is a path; with a slash at its end, the
  /// names in a folder; or the word for the machine's processors.
  Digest state_of(const std::string& key);

 private:
  struct File;
  File& file(const std::string& path);

  /// Of the real clock, since files bear that.
  timespec start_{};
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<File>> files_;
};

}  // namespace samegrind
