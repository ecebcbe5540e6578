#include "runner/merge.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include "base/error.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "runner/judge.h"
#include "runner/outcome.h"
#include "runner/retention.h"
#include "runner/spanning.h"

namespace samegrind {
namespace {

Error lacks(const StoredShard& shard, const std::string& what) {
  return machine_error(
      fmt::format("cannot merge:\n{} is damaged: its journal lacks {}", shard.name(), what));
}

/// Moves the shards' runs into the outcome. Gives each program's portions, in the plan's order.
std::vector<std::vector<Portion>> gather(const Plan& plan, std::vector<StoredShard>& shards,
                                         MatrixOutcome& outcome) {
  std::vector<std::vector<Portion>> portions(plan.programs().size());
  for (StoredShard& shard : shards) {
    const auto [first, end] = plan.cells_in(shard.shard);
    for (size_t index = first * plan.repeats(); index < end * plan.repeats(); ++index) {
      const PlannedRun run = plan.run(index);
      const auto stored = shard.journal.runs.find(plan.folder_of(run));
      if (stored == shard.journal.runs.end()) throw lacks(shard, plan.folder_of(run));
      outcome.runs[index] = std::move(stored->second);
      ++outcome.finished_runs;

      std::vector<Portion>& own = portions[run.program];
      if (own.empty() || own.back().shard != &shard) {
        const std::string& name = plan.programs()[run.program].program->name;
        own.push_back({&shard, find_value(shard.journal.programs, name),
                       std::span(outcome.runs).subspan(index, 0)});
        if (own.back().record == nullptr) throw lacks(shard, "the verdict on " + name);
      }
      own.back().runs = {own.back().runs.data(), own.back().runs.size() + 1};
    }
  }
  return portions;
}

void bring_files(const Portion& portion, const ResultsFolder& results) {
  for (const RunResult& run : portion.runs) {
    const std::string from = join_path(portion.shard->folder, run.summary.folder);
    if (run.files.empty()) continue;
    const std::string to = results.make_run(run.summary.folder);
    for (const auto& [name, digest] : run.files)
      link_or_copy(join_path(from, name), join_path(to, name));
  }
}

/// The first shard that used a setting speaks for it.
SettingsRecord settings_in(const std::vector<StoredShard>& shards) {
  SettingsRecord all;
  std::set<std::string> seen;
  for (const StoredShard& shard : shards) {
    const SettingsRecord& own = shard.journal.settings;
    for (const Finding& finding : own.findings) {
      if (!seen.contains(finding.setting)) all.findings.push_back(finding);
    }
    for (const SettingSummary& summary : own.settings) {
      if (seen.insert(summary.setting.name).second) all.settings.push_back(summary);
    }
  }
  return all;
}

Provenance provenance_in(const std::vector<StoredShard>& shards) {
  Provenance all = shards[0].heading.provenance;
  for (const StoredShard& shard : shards) {
    all.started = std::min(all.started, shard.heading.provenance.started);
    if (all.commit.empty()) all.commit = shard.heading.provenance.commit;
  }
  return all;
}

/// The shards that have each value of one fact.
using Spread = std::map<std::string, Strings>;

/// All its values in one, and a notice if there are several.
std::string sum_up(const std::string& program, const std::string& fact, const Spread& spread,
                   Report& report) {
  Strings values;
  Strings parts;
  for (const auto& [value, shards] : spread) {
    values.push_back(value);
    parts.push_back(fmt::format("{} in {}", value, list_of(shards, 3)));
  }
  if (spread.size() > 1)
    report.notices.push_back(
        {program, fmt::format("the shards ran on different toolchains: the {} is {}", fact,
                              join(parts, ", but "))});
  return list_of(values);
}

void note_toolchains(const std::vector<StoredShard>& shards, Results& results) {
  std::map<std::string, Spread> machines;
  std::map<std::string, Spread> compilers;
  for (const StoredShard& shard : shards) {
    for (const auto& [fact, value] : shard.heading.provenance.machine)
      machines[fact][value].push_back(shard.shard.name());
    for (const auto& [name, record] : shard.journal.programs) {
      const std::string& compiler = record.result.facts.compiler;
      if (!compiler.empty()) compilers[name][compiler].push_back(shard.shard.name());
    }
  }
  for (const auto& [fact, spread] : machines)
    results.provenance.machine[fact] = sum_up("", fact, spread, results.report);
  for (const auto& [name, spread] : compilers)
    results.programs[name].compiler = sum_up(name, "compiler", spread, results.report);
}

}  // namespace

Results merge_shards(const Strings& folders, const std::string& out,
                     const std::function<void(Results&)>& adjust) {
  for (const std::string& folder : folders) {
    if (real_path(folder) == real_path(out))
      throw input_error(fmt::format("--out {} is one of the shards; choose another", out));
  }
  std::vector<StoredShard> shards = read_shards(folders);
  const PlanRecord record = read_plan(shards[0].journal_path());
  const Plan plan(record.suite, record.selection);
  MatrixOutcome outcome(plan);
  const std::vector<std::vector<Portion>> portions = gather(plan, shards, outcome);
  std::vector<GoldenFiles> goldens;
  goldens.reserve(portions.size());
  for (size_t program = 0; program < portions.size(); ++program) {
    require_one_build(*plan.programs()[program].program, portions[program]);
    goldens.push_back(portions[program].at(0).record->goldens);
  }
  const GoldenGate gate(plan.programs(), std::move(goldens), false);

  const ResultsFolder results(out);
  tbb::parallel_for(size_t{0}, portions.size(), [&](size_t program) {
    const std::vector<Portion>& own = portions[program];
    for (const Portion& portion : own) bring_files(portion, results);
    ProgramResult& result = outcome.programs[program];
    const std::span<RunResult> runs = outcome.runs_of(plan, program);
    keep_first_mentions(runs);
    if (own.size() == 1) {
      result = own[0].record->result;
      return;
    }
    result.cells.clear();
    for (const Portion& portion : own) {
      const std::vector<Findings>& cells = portion.record->result.cells;
      result.cells.insert(result.cells.end(), cells.begin(), cells.end());
    }
    judge_across_shards(plan, program, own, gate, results, result);
    drop_unwanted_files(record.suite.keep, runs, result, results);
  });
  return conclude(plan, record, std::move(outcome), settings_in(shards), provenance_in(shards),
                  results, [&](Results& merged) {
                    note_toolchains(shards, merged);
                    adjust(merged);
                  });
}

}  // namespace samegrind
