// `Samegrind-Accept: PATTERN +N% REASON` in a commit's message. It is a waiver that holds only in
// the comparisons that have its commit between base and head.
#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "model/suite.h"
#include "runs/trees/tree.h"

namespace samegrind {

/// The line that accepts so much of just this measurement.
std::string trailer_for(const std::string& program, const std::string& name, double percent);

/// A line counts anywhere in a message, since a squash joins several. One that cannot be read is an
/// input error, unless `is_lenient` or a later paragraph or commit has one that can: a pushed
/// commit cannot always be amended.
std::vector<Waiver> read_trailers(const CommitsSince& commits, bool is_lenient, Findings& notes);

}  // namespace samegrind
