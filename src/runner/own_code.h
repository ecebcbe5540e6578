#pragma once

#include <set>
#include <string>

#include "model/run_result.h"
#include "model/suite.h"
#include "runner/symbolizer.h"

namespace samegrind {

/// Whether an entry of `own` names this object.
bool own_entry_matches(const std::string& entry, const std::string& object);

/// Whether a program comes with the machine, as shells and `timeout` do.
bool is_system_program(const std::string& path);

/// Those of the objects that ran which are the program's own code: its executable, and what `own`
/// names. If the command is a script or a system program, it may only be a wrapper. Then the
/// executables that ran count instead: the user's if there are any, and shells only as a last
/// resort.
Strings own_objects(const Program& program, const std::set<std::string>& objects,
                    Symbolizer& symbolizer);

/// All that ran.
std::set<std::string> objects_in(const std::vector<Profile>& profiles);

/// Of runs that are usable.
std::set<std::string> own_objects_of(const std::vector<const RunResult*>& runs);

}  // namespace samegrind
