// What each command prints for a terminal or a log.
#pragma once

#include <string>

#include "judge/difference/profiles.h"
#include "report/page.h"
#include "tools/compare/comparison.h"
#include "tools/history/history.h"
#include "tools/hunt/result.h"

namespace samegrind {

struct TextOptions {
  bool colour = false;
  /// As the user named it; empty if there is none.
  std::string results_folder;
  const Trends* trends = nullptr;
  /// Without it, a diff stays within a screen.
  bool all = false;
};

std::string text_of(const Report& report, const TextOptions& options);
std::string text_of(const Diagnosis& diagnosis, const TextOptions& options);
std::string text_of(const HuntReport& report, const TextOptions& options);
std::string text_of(const Comparison& comparison, const TextOptions& options);
std::string text_of(const ProfileDiff& diff, const TextOptions& options);

/// Errors first, with what repeats grouped, in about a screen. `results_folder` is what the
/// findings' profiles are relative to; empty if there is none.
void write_findings(const Findings& findings, const std::string& results_folder, Page& page);

}  // namespace samegrind
