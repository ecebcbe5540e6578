#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/cache.h"
#include "base/error.h"
#include "base/text.h"
#include "model/report.h"

namespace samegrind {

class Executor;

/// The options that several commands share, as the user wrote them.
struct CommonOptions {
  /// 0 for as many as the machine has cores.
  unsigned jobs = 0;
  std::string format = "text";
  /// As `FORMAT=FILE`.
  Strings reports;
  /// As `NAME=LEVEL`.
  Strings checks;
  bool strict = false;
  /// A folder; empty for the user's.
  std::string cache;
};

unsigned jobs_of(const CommonOptions& options);
Cache cache_of(const CommonOptions& options);
Levels levels_of(const CommonOptions& options);

/// Splits the value of an option at its first `=`. `shape` shows in the error what it should be.
std::pair<std::string, std::string> name_and_value(const std::string& text, std::string_view option,
                                                   std::string_view shape);

/// Calls `work` with at most that many threads at oneTBB's disposal.
void with_threads(unsigned jobs, const std::function<void()>& work);

/// The same for work that starts processes. None of them outlives this.
void with_executor(const CommonOptions& options, const std::function<void(Executor&)>& work);

/// A message on standard error, made harmless.
void print_diagnostic(std::string_view message);

ExitStatus status_of(Verdict verdict);

}  // namespace samegrind
