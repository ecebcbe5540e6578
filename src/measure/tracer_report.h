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
};

struct TracerReport {
  Strings notices;
  bool has_deadlock = false;
  /// Only if it was asked to watch them.
  FileUse files;
};

TracerReport read_tracer_log(std::string_view log);

}  // namespace samegrind
