#include "matrix/resume.h"

#include <algorithm>
#include <map>

#include "base/keys.h"
#include "matrix/retention.h"
#include "measure/libraries.h"
#include "store/breakdowns.h"

namespace samegrind {
namespace {

/// The program's runs that still hold, in the plan's order.
Measurements valid_runs(const Plan& plan, RunIdentity& identity, size_t program,
                        JournalContent& earlier) {
  Measurements runs;
  if (!plan.programs()[program].program->can_run()) return runs;
  std::set<std::string> outdated;
  const size_t first = plan.first_run_of(program);
  for (size_t index = first; index < first + plan.runs_of(program); ++index) {
    const auto it = earlier.runs.find(plan.folder_of(plan.run(index)));
    if (it == earlier.runs.end()) continue;
    Measurement& run = it->second;
    if (run.inputs && !identity.are_unchanged(*run.inputs)) outdated.insert(run.setting);
    if (run.was_killed || run.key != identity.key_of(plan.run(index)) || !run.inputs ||
        (run.usable && !has_breakdowns(run)))
      continue;
    // Only its baseline asked for the pins, and it no longer has its own costs.
    if (run.sampling == Sampling::pinned && !run.needs_pins) continue;
    if (!has_its_files(run)) run.files.clear();
    run.is_reused = true;
    runs.push_back(&run);
  }
  // One repeat may have made the file that another found, so they go together. So do those that
  // would meet new repeats with another cache of the loader.
  std::map<std::string, size_t> sizes;
  for (const Measurement* run : runs) ++sizes[run->setting];
  std::erase_if(runs, [&](const Measurement* run) {
    return outdated.contains(run->setting) ||
           (sizes[run->setting] < plan.repeats() && run->usable &&
            run->loader_cache != loader_cache_stamp());
  });
  return runs;
}

/// Leaves out the runs whose files are gone, if a comparison might have to read them.
void require_evidence(Measurements& runs, const Policy& policy) {
  std::map<std::string, Duplicates> cells;
  std::erase_if(runs, [&](const Measurement* run) {
    Duplicates& cell = cells[run->setting];
    if (!run->files.empty()) cell.add(*run, policy);
    return run->files.empty() && !run->left_out && !Duplicates(cell).add(*run, policy);
  });
}

}  // namespace

JournalContent take_over(const Plan& plan, RunIdentity& identity, const ResultsFolder& results,
                         JournalContent earlier) {
  JournalContent kept{earlier.heading};
  std::set<std::string> folders;
  for (size_t program = 0; program < plan.programs().size(); ++program) {
    const PlannedProgram& planned = plan.programs()[program];
    Measurements runs = valid_runs(plan, identity, program, earlier);
    const ProgramRecord* verdict = find_value(earlier.programs, planned.program->id());
    const auto is_judged = [&] { return verdict != nullptr && verdict->key == key_of_runs(runs); };
    if (plan.suite().keep == Keep::all) {
      std::erase_if(runs,
                    [](const Measurement* run) { return run->files.empty() && !run->left_out; });
    } else if (!is_judged() || runs.size() < plan.runs_of(program) || plan.spans_shards(program)) {
      require_evidence(runs, planned.policy);
    }
    if (runs.size() == plan.runs_of(program) && is_judged())
      kept.programs[verdict->name] = *verdict;
    for (const Measurement* run : runs) {
      if (!run->files.empty()) folders.insert(run->folder);
      kept.runs.insert(earlier.runs.extract(run->folder));
    }
  }
  results.remove_runs_but(folders);
  return kept;
}

std::set<std::string> failing_programs(const JournalContent& journal) {
  std::set<std::string> names;
  for (const auto& [folder, run] : journal.runs) {
    if (has_error(run.findings) || (run.attribution && has_error(*run.attribution)))
      names.insert(run.id());
  }
  for (const auto& [name, record] : journal.programs) {
    const std::vector<Findings>& cells = record.verdict.cells;
    if (has_error(record.verdict.comparison) || std::any_of(cells.begin(), cells.end(), has_error))
      names.insert(name);
  }
  return names;
}

}  // namespace samegrind
