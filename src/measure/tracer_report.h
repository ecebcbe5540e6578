// What the tracer had to say of one run.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/text.h"

namespace samegrind {

/// Absolute paths.
struct FileUse {
  std::set<std::string> read;
  /// They did not exist before.
  std::set<std::string> made;
  std::set<std::string> changed;
  /// Opened only to be written, or put in place.
  std::set<std::string> written;
  /// Folders, and all else that is no regular file or does not exist.
  std::set<std::string> listed;
  std::set<std::string> sought;
  bool asks_about_processors = false;
};

struct TracerReport {
  Strings notices;
  bool has_deadlock = false;
  /// It has ended the run, which is to be made again without it.
  bool was_in_the_way = false;
  /// Only if it was asked to watch them.
  FileUse files;
};

TracerReport read_tracer_log(std::string_view log);

}  // namespace samegrind
