// The one rule for which object files are a program's own code.
#pragma once

#include <set>
#include <span>
#include <string>

#include "model/sample.h"
#include "profile/tally.h"

namespace samegrind {

/// Whether an entry of `own` names this object.
bool own_entry_matches(const std::string& entry, const std::string& object);

/// Whether a program comes with the machine, as shells and `timeout` do.
bool is_system_program(const std::string& path);

/// All that ran.
std::set<std::string> objects_in(std::span<const Profile> profiles);

/// Of the objects that ran, the command's `executable` and those that `entries` name. If the
/// command is a script or a system program, or unknown, it may only be a wrapper. Then the objects
/// that pass `is_program` count instead: the user's if there are any, and shells only as a last
/// resort.
OwnCode own_code_among(const std::set<std::string>& objects, const std::string& executable,
                       const Strings& entries, const ObjectFilter& is_program);

/// These refer to `own`. A static executable contains libc, which its lack of debug information
/// tells apart: `only_with_source` leaves that out.
ObjectFilter filter_of(const OwnCode& own);
FunctionFilter functions_in(const OwnCode& own, bool only_with_source = false);

}  // namespace samegrind
