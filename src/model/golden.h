// What judge/golden shares with the suite and the journal.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/text.h"
#include "model/source.h"

namespace samegrind {

/// From `shape` on, each level holds all that the one before does.
enum class GoldenLevel { total, shape, cost, process };

/// In the order of the enumerators.
Strings golden_level_names();
std::string name_of(GoldenLevel level);

struct GoldenFunction {
  /// Its own instructions.
  std::optional<uint64_t> cost;
  /// Own callees, with a count unless that follows the thread schedule.
  std::map<std::string, std::optional<uint64_t>> calls;
  /// The tree of inlined calls, as the path to each of its nodes. Sorted, that is depth first.
  std::set<Strings> inlines;

  bool operator==(const GoldenFunction&) const = default;
};

/// One run, as far as a golden file describes it.
struct Snapshot {
  std::map<std::string, GoldenFunction> functions;
  /// Instructions by "object function"; at the `process` level only.
  std::map<std::string, uint64_t> library;
  bool operator==(const Snapshot&) const = default;
};

/// All that the golden check needs of one run.
struct GoldenSample {
  Snapshot snapshot;
  /// Where the snapshot's functions are declared.
  std::map<std::string, SourceLine> declarations;
  std::set<std::string> compilers;
  /// The own objects in which code without debug information ran.
  std::set<std::string> unrecorded;
  /// Whether own code asks what the processor can do, so that its costs may follow the machine.
  bool asks_cpu = false;
  /// Whether the program's executable has debug information.
  bool has_debug_information = false;
};

/// The golden files of one program, as text.
struct GoldenFiles {
  struct File {
    std::string path_in_repository;
    std::string text;
  };
  /// As it is shown, and from the repository's root.
  std::string folder;
  std::string folder_in_repository;
  std::map<std::string, File> by_path;
};

}  // namespace samegrind
