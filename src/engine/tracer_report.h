// What the tracer had to say of one run.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/text.h"

namespace samegrind {

/// Absolute paths.
struct FileUse {
  /// Opened to be read, before the run wrote to them.
  std::set<std::string> read;
  /// They did not exist before.
  std::set<std::string> made;
  std::set<std::string> changed;
  /// Opened only to be written, or put in place.
  std::set<std::string> written;
  /// Folders.
  std::set<std::string> listed;
  /// Named in any other way, whether they exist or not.
  std::set<std::string> sought;
  bool asks_about_processors = false;
  bool reads_cpuinfo = false;
  /// If not, the rest says nothing.
  bool was_watched = false;

  [[nodiscard]] bool looks_at(const std::string& path) const {
    return read.contains(path) || listed.contains(path) || sought.contains(path);
  }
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
