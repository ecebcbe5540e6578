#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "base/error.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "judge/case_judge.h"
#include "judge/conclusion.h"
#include "judge/edited_lines.h"
#include "runs/results/breakdowns.h"
#include "runs/results/shards.h"
#include "runs/results/sources.h"

namespace samegrind {
namespace {

Error lacks(const StoredShard& shard, const std::string& what) {
  return machine_error(
      fmt::format("cannot merge:\n{} is damaged: its journal lacks {}", shard.name(), what));
}

/// Answers from the places that the shard stored, which are read when they are first needed.
Locator stored_locator(const StoredShard& shard, const std::string& program) {
  using Places = std::map<std::pair<std::string, uint64_t>, CodePlace>;
  return [&shard, program, known = std::make_shared<std::optional<Places>>()](
             std::string_view object, uint64_t address) {
    if (!*known) {
      Places& places = known->emplace();
      for (const auto& [name, by_place] : read_places(shard.journal_path(), program)) {
        for (const auto& [place, addresses] : by_place) {
          for (const uint64_t at : addresses) places[{name, at}] = place;
        }
      }
    }
    const CodePlace* place = find_value(**known, {std::string(file_name(object)), address});
    return place != nullptr ? std::optional(*place) : std::nullopt;
  };
}

/// What the shards have of one case. The three lists go together, in the plan's order.
struct GatheredCase {
  std::vector<const StoredShard*> shards;
  std::vector<const CaseRecord*> records;
  std::vector<ShardRuns> runs;
};

/// Moves the shards' runs into the matrix.
std::vector<GatheredCase> gather(const Plan& plan, std::vector<StoredShard>& shards,
                                 JudgedMatrix& judged) {
  std::vector<GatheredCase> cases(plan.cases().size());
  for (StoredShard& shard : shards) {
    std::map<std::string, Sample*> by_folder;
    for (Sample& run : shard.journal.runs) {
      if (run.sampling == Sampling::none) by_folder[run.folder] = &run;
    }
    const auto [first, end] = plan.cells_in(shard.shard);
    for (size_t index = first * plan.repeats(); index < end * plan.repeats(); ++index) {
      const PlannedRun planned = plan.run(index);
      const auto stored = by_folder.find(plan.folder_of(planned));
      if (stored == by_folder.end()) throw lacks(shard, plan.folder_of(planned));
      const Sample& run = judged.repeats_of(plan, planned)[planned.repeat] =
          std::move(*stored->second);
      GatheredCase& gathered = cases[planned.subject];
      if (gathered.shards.empty() || gathered.shards.back() != &shard) {
        const CaseRecord* record = find_value(shard.journal.cases, run.key_of_case());
        if (record == nullptr) throw lacks(shard, "the verdict on " + run.label());
        gathered.shards.push_back(&shard);
        gathered.records.push_back(record);
        gathered.runs.push_back({shard.shard.name(),
                                 shard.header.provenance.machine,
                                 record->verdict.facts,
                                 {},
                                 stored_locator(shard, run.key_of_case())});
      }
      if (run.is_usable()) gathered.runs.back().runs.push_back(&run);
    }
  }
  return cases;
}

/// Throws a machine error if the results of two shards differ, and so does their code, although
/// their toolchains are the same.
void require_one_build(const Program& program, const GatheredCase& gathered) {
  const std::vector<ShardRuns>& runs = gathered.runs;
  for (size_t i = 0; i < runs.size(); ++i) {
    for (size_t k = i + 1; k < runs.size(); ++k) {
      const ShardRuns& a = runs[i];
      const ShardRuns& b = runs[k];
      if (a.runs.empty() || b.runs.empty() || a.facts.code == b.facts.code ||
          ran_alike(program, *a.runs[0], *b.runs[0]) ||
          !contradictions(system_toolchain_of(a), system_toolchain_of(b)).empty())
        continue;
      throw machine_error(
          fmt::format("cannot merge:\n{} is foreign: it ran another build of {} than {}, from "
                      "another source or with other flags of the toolchain",
                      gathered.shards[k]->name(), program.name, gathered.shards[i]->name()));
    }
  }
}

void bring_files(const Sample& run, const ResultsFolder& results) {
  if (run.files.empty()) return;
  const std::string to = results.make_run(run.folder);
  for (const auto& [name, digest] : run.files)
    link_or_copy(join_path(join_path(run.root, run.folder), name), join_path(to, name));
}

/// What the shards say alike of the whole program stands once.
TotalsVerdict joined_totals(const GatheredCase& gathered) {
  TotalsVerdict all;
  for (const CaseRecord* record : gathered.records) {
    const TotalsVerdict& part = record->verdict.regression;
    all.totals.insert(all.totals.end(), part.totals.begin(), part.totals.end());
    for (const Finding& finding : part.findings) {
      const auto same = [&](const Finding& known) { return known.message == finding.message; };
      if (!finding.setting.empty() || std::ranges::none_of(all.findings, same))
        all.findings.push_back(finding);
    }
  }
  return all;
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
  Provenance all = shards[0].header.provenance;
  for (const StoredShard& shard : shards) {
    all.started = std::min(all.started, shard.header.provenance.started);
    if (all.commit.empty()) all.commit = shard.header.provenance.commit;
  }
  return all;
}

/// The shards that have each value of one fact.
using ShardsByValue = std::map<std::string, Strings>;

/// All its values in one, and a notice if there are several.
std::string sum_up(const std::string& program, const std::string& fact, const ShardsByValue& spread,
                   Report& report) {
  Strings values;
  Strings parts;
  for (const auto& [value, shards] : spread) {
    values.push_back(value);
    parts.push_back(fmt::format("{} in {}", value, list_of(shards, 3)));
  }
  if (spread.size() > 1) {
    report.notes.push_back(note(fmt::format("the shards ran on different toolchains: the {} is {}",
                                            fact, join(parts, ", but ")),
                                program));
  }
  return list_of(values);
}

void note_toolchains(const ExpandedSuite& suite, const std::vector<StoredShard>& shards,
                     Results& results) {
  std::map<std::string, std::string> names;
  for (const Case& subject : suite.cases) names[subject.key()] = subject.program->name;
  std::map<std::string, ShardsByValue> machines;
  std::map<std::string, ShardsByValue> compilers;
  for (const StoredShard& shard : shards) {
    for (const auto& [fact, value] : shard.header.provenance.machine.facts())
      machines[fact][value].push_back(shard.shard.name());
    for (const auto& [name, record] : shard.journal.cases) {
      const std::string& compiler = record.verdict.facts.compiler;
      if (compiler.empty()) continue;
      Strings& known = compilers[names.at(name)][compiler];
      if (!is_among(shard.shard.name(), known)) known.push_back(shard.shard.name());
    }
  }
  for (const auto& [fact, spread] : machines)
    results.provenance.machine.set_fact(fact, sum_up("", fact, spread, results.report));
  for (const auto& [name, spread] : compilers)
    results.programs[name].compiler = sum_up(name, "compiler", spread, results.report);
}

}  // namespace

Results merge_shards(const Strings& folders, const std::string& out, const Selection& asked,
                     const JsonRenderer& json_of) {
  for (const std::string& folder : folders) {
    if (real_path(folder) == real_path(out))
      throw input_error(fmt::format("--out {} is one of the shards; choose another", out));
  }
  std::vector<StoredShard> shards = read_shards(folders);
  const PlanRecord record = read_plan(shards[0].journal_path());
  const Plan plan(record.suite, record.selection);
  JudgedMatrix judged(plan);
  judged.settings = settings_in(shards);
  judged.provenance = provenance_in(shards);
  for (const StoredShard& shard : shards) {
    add_shard(shard.journal.edited_lines, judged.edited_lines);
    append(judged.vanished.findings, shard.journal.vanished.findings);
    std::ranges::copy(shard.journal.vanished.totals, std::back_inserter(judged.vanished.totals));
  }
  judged.sources_of_shards = sources_in(folders);
  const std::vector<GatheredCase> cases = gather(plan, shards, judged);
  for (size_t i = 0; i < cases.size(); ++i) require_one_build(*plan.cases()[i].program, cases[i]);
  const GoldenJudges goldens = golden_judges(
      record.suite, plan.cases(), false, [&](size_t i) { return cases[i].records.at(0)->goldens; });

  const ResultsFolder results(out);
  remove_breakdowns_but(results.path(), {});
  for (size_t i = 0; i < cases.size(); ++i) {
    std::span<Sample> runs = judged.runs_of(plan, i);
    for (const CaseRecord* part : cases[i].records) {
      for (const CellTotals& totals : part->verdict.cell_totals) {
        adopt_totals(totals, runs.first(plan.repeats()));
        runs = runs.subspan(plan.repeats());
      }
    }
    for (const Sample& run : judged.runs[i]) bring_breakdowns(run, results.path());
  }
  tbb::parallel_for(size_t{0}, cases.size(), [&](size_t subject) {
    const GatheredCase& gathered = cases[subject];
    const std::span<Sample> runs = judged.runs_of(plan, subject);
    for (const Sample& run : runs) bring_files(run, results);
    CaseVerdict& verdict = judged.cases[subject];
    // A shard that had all of the case has judged it, and may not have kept its files.
    if (gathered.records.size() == 1) {
      verdict = gathered.records[0]->verdict;
      return;
    }
    verdict.cells.clear();
    for (const CaseRecord* part : gathered.records)
      verdict.cells.insert(verdict.cells.end(), part->verdict.cells.begin(),
                           part->verdict.cells.end());
    verdict.regression = joined_totals(gathered);
    judge_case(plan, goldens, {subject, runs, gathered.runs}, verdict);
    drop_unwanted_files(plan.suite().keep, runs, verdict, results);
  });
  judge_total_files(plan, goldens, judged);
  return conclude(plan, record, std::move(judged), results, json_of, asked,
                  [&](Results& merged) { note_toolchains(record.suite, shards, merged); });
}

}  // namespace samegrind
