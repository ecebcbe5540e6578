#pragma once

#include <set>
#include <string>

#include "matrix/identity.h"
#include "store/journal.h"

namespace samegrind {

/// Of an earlier attempt's journal, the runs that would be done the same way now, and the verdicts
/// on programs whose runs all stand. It removes the files of all other runs.
JournalContent take_over(const Plan& plan, RunIdentity& identity, const ResultsFolder& results,
                         JournalContent earlier);

/// The programs that have an error in their runs, or between them.
std::set<std::string> failing_programs(const JournalContent& journal);

}  // namespace samegrind
