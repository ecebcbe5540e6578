// What the checks across runs need from the files and binaries of this machine.
#pragma once

#include "checks/evidence.h"
#include "runner/analysis.h"
#include "runner/judge.h"
#include "valgrind/probe.h"

namespace samegrind {

/// Reads the runs in a results folder again. It refers to that.
Evidence evidence_of(const ResultsFolder& results, Locator locate);
Evidence evidence_of(const Workshop& workshop);

/// A profile that samegrind stored, plain or compressed.
std::string stored_profile_text(const std::string& path);
/// The paths count from the results folder.
std::vector<Profile> stored_profiles(const ResultsFolder& results, const Strings& paths);

/// `cpu` is the baseline's probe, if a golden file needs it.
ProgramFacts facts_of(const Workshop& workshop, const PlannedProgram& planned, const Runs& runs,
                      const Probe* cpu);

/// All that `merge` could ask DWARF to explain a difference between these runs and others.
Origins origins_of(const Workshop& workshop, const Runs& runs);

}  // namespace samegrind
