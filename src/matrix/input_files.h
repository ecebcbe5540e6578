#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/digest.h"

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

 private:
  struct File;
  File& file(const std::string& path);

  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<File>> files_;
};

}  // namespace samegrind
