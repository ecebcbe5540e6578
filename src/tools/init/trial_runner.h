// What the searches for a program's suite and for that of many tests share.
#pragma once

#include "base/temporary.h"
#include "judge/gate.h"
#include "tools/init/starter.h"

namespace samegrind {

class StarterRunner {
 public:
  using Seconds = std::chrono::duration<double>;

  StarterRunner(Starter& its_starter, Seconds its_budget, Executor& its_executor,
                const ShowProgress& its_progress)
      : starter(its_starter), budget(its_budget), executor(its_executor), progress(its_progress) {}

  /// Only the starter's program, if it is added to others. It has no golden check and no limits.
  [[nodiscard]] static Suite suite_for(const Starter& trial, Seconds longest_run);
  /// `purpose` is for the progress line. No run may take more than a third of the budget.
  Report run(const Starter& trial, unsigned repeats, const std::string& purpose,
             const CaseFilter& is_wanted = nullptr);
  /// Runs the starter as it would be written, and records its golden files. It reuses what it can
  /// of the last time.
  Report record(const CaseFilter& is_wanted = nullptr);
  [[nodiscard]] Seconds time_left() const {
    return budget - (std::chrono::steady_clock::now() - started_);
  }

  Starter& starter;
  const Seconds budget;
  Executor& executor;
  const ShowProgress& progress;
  const TemporaryFolder scratch;
  Strings remarks;

 private:
  Report run(const Suite& suite, bool records, const std::string& purpose,
             const CaseFilter& is_wanted);

  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

/// Those that the runs have used, that can be pinned without harm, and that are not pinned yet.
Sources sources_to_pin(const Report& report);

/// The two searches. Each gives the report of its last run.
Report try_program(StarterRunner& runner);
Report try_tests(StarterRunner& runner);

}  // namespace samegrind
