// What several commands do with their options.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/cache.h"
#include "base/files.h"
#include "cli/commands/commands.h"
#include "model/progress.h"
#include "model/report.h"
#include "model/suite.h"
#include "report/json.h"
#include "report/text.h"
#include "suite/loader.h"
#include "suite/selection.h"
#include "tools/history/history.h"

namespace samegrind {

class Executor;

/// For 0, as many as the machine has cores.
unsigned jobs_of(const Options& options);
Cache cache_of(const Options& options);
Levels levels_of(const Options& options);

/// Splits the value of an option at its first `=`. `shape` shows in the error what it should be.
std::pair<std::string, std::string> name_and_value(const std::string& text, std::string_view option,
                                                   std::string_view shape);

/// Calls `work` with at most that many threads at oneTBB's disposal.
void with_threads(unsigned jobs, const std::function<void()>& work);

/// Calls `work` with each index, in parallel. It throws the error of the lowest index, so that the
/// one reported does not depend on the threads.
void for_each_index(size_t count, const std::function<void(size_t)>& work);

/// `with_threads` for work that starts processes. None of them outlives this.
void with_executor(const Options& options, const std::function<void(Executor&)>& work);

/// And for a command that shows its progress meanwhile, and can be interrupted.
void with_progress(const Options& options,
                   const std::function<void(Executor&, const ShowProgress&)>& work);

/// On standard output, as JSON or as text.
template <typename Result>
void print_result(const Options& options, const Result& result, TextOptions text = {}) {
  text.colour = output_wants_colour();
  write_standard_output(options.format == "json" ? json_of(result) : text_of(result, text));
}

/// A message on standard error, made harmless.
void print_diagnostic(std::string_view message);

ExitStatus status_of(Verdict verdict);

// What `run`, `hunt` and `compare` share: the suite or bare command, and the choice from it.

Variables defines_of(const Options& options);

/// The programs, cases, settings and levels that the options ask for.
Selection chosen_by(const Options& options);

/// With what the options override.
Suite suite_of(const Options& options);

/// The command line that does the same work again, but for the choice of programs and settings.
Invocation invocation_of(const Options& options, const Suite& suite);

// Reports.

/// The formats of `run`, `check`, `merge` and `report`.
Strings report_formats();

/// Throws for a `--report` that is wrong, so that it can be known before any work is done.
/// `taken` are the files that the command reads or writes otherwise.
void require_writable_reports(const Options& options, const Strings& taken);

/// Prints the report in the chosen format, writes the files of `--report`, and under GitHub Actions
/// adds annotations and a step summary. Gives the exit status that goes with it.
ExitStatus publish(const Report& report, const Options& options, const std::string& results_folder,
                   const std::string& suite, const Trends* trends = nullptr);

}  // namespace samegrind
