// Jobs that share one start of the profiler, and are each forked from it. engine/tracer/forks.h has
// the other end.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "engine/job.h"

namespace samegrind {

class ElfFile;

/// The latest that may be right for the program, whose executable this is. Only a try can tell.
ForkPoint fork_point_in(const ElfFile& executable, const Case& subject);

/// For a job with a fork point.
std::shared_ptr<const Fork> fork_for(const Job& job);

/// After a job has ended: the same with another fork point, if it has to be made so.
std::optional<Job> with_other_fork(const Job& job, const Ending& ending);

/// The text of a forked run's profile, with the run's command in the place of that of its start.
std::string with_own_command(const Job& job, const std::string& text);

/// What a forked case's own profile lacks.
struct StartUpFacts {
  bool asks_cpu = false;
  /// See `choices_used`.
  std::optional<std::set<std::string>> selected = std::set<std::string>();
};
StartUpFacts facts_of_start_up(const Job& job, const Ending& ending);

}  // namespace samegrind
