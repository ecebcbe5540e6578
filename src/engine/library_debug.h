// Valgrind reads the debug files of the system's libraries anew in every run, which is nearly half
// of a short one. The tracer hands it copies that are quicker to read.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/cache.h"
#include "base/fd.h"
#include "engine/valgrind/profiler.h"
#include "model/check.h"
#include "model/suite.h"

namespace samegrind {

/// What the profiler gets of those debug files.
enum class LibraryDebug {
  /// It reads them as they are, so its command does the same without samegrind.
  untouched,
  /// The profile then has those libraries' functions, but not their lines.
  symbols,
  everything,
};

/// Everything where the profiler is what is being judged, and otherwise symbols.
LibraryDebug library_debug_for(const Policy& policy);

/// The copies lie in memory, so that nothing can take one away between two runs. Any thread may use
/// this.
class LibraryDebugFiles {
 public:
  explicit LibraryDebugFiles(Cache cache) : cache_(std::move(cache)) {}

  /// Not for a library that the program counts as its own. They last as long as this does.
  std::vector<ServedFile> served_for(const Program& program, LibraryDebug wanted);

 private:
  Cache cache_;
  std::mutex mutex_;
  std::map<LibraryDebug, std::vector<ServedFile>> prepared_;
  std::vector<Fd> copies_;
};

}  // namespace samegrind
