// Which parts of a run's profiles are the work that is judged.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/case.h"
#include "profile/profile.h"

namespace samegrind {

/// What a forked child has of its parent's counts; see engine/tracer/dumps.h. Returns whether it
/// had any.
bool drop_inherited_parts(Profile& profile);

/// Leaves only the case's work in the profiles of one run, of which the first process's comes
/// first. Returns false if the run never came to a case's body.
bool narrow_to(const CaseId& id, const std::vector<Profile*>& profiles);

/// Shows `visit` each measurement of a run, with its parts: the id, or else the dumps of each
/// name that the program gave and the children that those start, or else the whole program.
void each_measurement(
    const Case& subject, std::span<const Profile> profiles,
    const std::function<void(const std::string& name, std::span<const Profile> parts)>& visit);

}  // namespace samegrind
