// Jobs that share one start of the profiler, and are each forked from it. engine/tracer/forks.h has
// the other end.
#pragma once

#include <memory>
#include <string>

#include "engine/job.h"
#include "profile/profile.h"

namespace samegrind {

class ElfFile;

/// The latest that may be right for the program, whose executable this is. Only a try can tell.
ForkPoint fork_point_in(const ElfFile& executable, const Case& subject);

/// For a job with a fork point.
std::shared_ptr<const Fork> fork_for(const Job& job);

/// The text of a forked run's profile, with the run's command in the place of that of its start.
std::string with_own_command(const Job& job, const std::string& text);

/// What the start behind a forked run has dumped before it forked; empty if nothing.
std::string start_up_profile(const Ending& ending);

}  // namespace samegrind
