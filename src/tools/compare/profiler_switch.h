#pragma once

#include <array>
#include <string>

#include "base/temporary.h"
#include "engine/valgrind/profiler.h"
#include "model/suite.h"

namespace samegrind {

/// Lets two profilers take turns at one path.
///
/// Valgrind preloads a library from its own folder, so that folder's name is in the program's
/// environment and in its profile, and the loader's work follows its length. Each profiler
/// therefore gets a folder of links, and the one whose turn it is has the name that both are told.
/// Both preload the base's library, which is part of the profiled program and holds the paths of
/// its own build.
class ProfilerSwitch {
 public:
  ProfilerSwitch(const std::array<Profiler, 2>& profilers, CommandRunner& runner);

  /// No run of the other side may still be going.
  void give_turn_to(size_t side);
  [[nodiscard]] const Profiler& profiler(size_t side) const { return staged_.at(side); }
  /// For the environment of every run.
  [[nodiscard]] std::string library_folder() const { return folder_.path() + "/turn"; }

  /// Whether the head's own library differs from the one that it is given.
  [[nodiscard]] bool replaces_preload() const { return replaces_preload_; }

  /// The path of the Callgrind that both load, if they load the same. A launcher has its folder
  /// compiled in, so a copied installation still uses the original's.
  [[nodiscard]] std::string shared_tool() const;
  /// The names of the variables that the two still give a program differently.
  Strings unequal_variables();

 private:
  void prepare(size_t side, const Profiler& profiler);
  Strings environment_under(const Profiler& profiler, const Variables& env);
  [[nodiscard]] std::string waiting_folder(size_t side) const;

  CommandRunner& runner_;
  TemporaryFolder folder_;
  std::array<Profiler, 2> staged_;
  size_t turn_ = 0;
  bool replaces_preload_ = false;
};

}  // namespace samegrind
