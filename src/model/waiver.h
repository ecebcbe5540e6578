#pragma once

#include <string>

#include "model/source.h"

namespace samegrind {

/// Excuses a known fault. A pattern that is empty matches anything.
struct Waiver {
  /// A check or a group.
  std::string check;
  std::string program;
  std::string measurement;
  std::string setting;
  std::string function;
  std::string profiler;
  std::string reason;
  /// The last day on which it holds, as YYYY-MM-DD; empty for ever.
  std::string until;
  /// Where the suite has it.
  SourceLine place;
};

}  // namespace samegrind
