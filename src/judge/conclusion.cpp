#include "judge/conclusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "base/phrases.h"
#include "engine/settings.h"
#include "judge/case_judge.h"
#include "judge/checks/checks.h"
#include "judge/checks/waivers.h"
#include "judge/coverage.h"
#include "runs/cost_recorder.h"
#include "runs/provenance.h"
#include "runs/results/sources.h"
#include "runs/results/summary.h"

namespace samegrind {
namespace {

void add_settings(const Plan& plan, SettingsRecord record, Report& report) {
  std::map<std::string, SettingSummary> probed;
  for (SettingSummary& summary : record.settings) probed.emplace(summary.setting.name, summary);
  for (const Setting& setting : plan.settings()) {
    const auto it = probed.find(setting.name);
    report.matrix->settings.push_back(it != probed.end() ? it->second : unprobed(setting));
    for (const Finding& finding : record.findings) {
      if (finding.setting == setting.name) report.findings.push_back(finding);
    }
  }
}

void add_case(const Plan& plan, size_t index, JudgedMatrix& judged, Results& results) {
  const PlannedCase& planned = plan.cases()[index];
  const Case& subject = *planned.subject;
  const Program& program = *planned.program;
  CaseVerdict& verdict = judged.cases[index];
  Report& report = results.report;
  judged.set_aside_left_out(plan, index);
  const std::span<Sample> runs = judged.runs_of(plan, index);
  for (const auto& [setting, is_needless, same_as] : judged.left_out[index]) {
    const std::string& name = plan.settings()[setting].name;
    report.matrix->left_out[program.name][name] += plan.repeats();
    if (is_needless)
      report.matrix->needless.push_back({program.name, subject.id.name, name, same_as});
  }

  // A program that fails only at times may have met another run's files.
  const bool any_passed = std::ranges::any_of(runs, [](const Sample& run) {
    return run.is_usable() && std::ranges::none_of(run.findings, [](const Finding& finding) {
             return finding.check == Check::run;
           });
  });
  if (plan.spans_shards(index))
    verdict.notes.push_back(
        note("some settings are in other shards; `samegrind merge` compares them"));
  Findings findings = subject.notes;
  append(findings, findings_of(runs, verdict));
  for (Finding& finding : findings) {
    if (any_passed && finding.check == Check::run && finding.fault == Fault::program)
      finding.advice =
          "Other runs of it passed. If they write to the same files, set `overlap: false`, or try "
          "-j 1. " +
          finding.advice;
  }
  std::set<std::string> kept;
  for (Sample& run : runs) {
    if (run.files.empty()) run.profiles.clear();
    kept.insert(run.profiles.begin(), run.profiles.end());
    run.findings = Findings();
    if (run.is_left_out()) {
      ++report.matrix->left_out[run.program][run.setting];
    } else if (run.state != SampleState::not_made) {
      report.matrix->runs.push_back(std::exchange(run, {}));
    }
  }
  for (Finding& finding : findings) {
    subject.sign(finding);
    if (!kept.contains(finding.profile)) finding.profile.clear();
  }
  append(report.findings, std::move(findings));
  for (Finding& finding : verdict.shared) finding.program = program.name;
  append(report.findings, std::move(verdict.shared));
  Strings& programs = report.matrix->programs;
  if (programs.empty() || programs.back() != program.name) programs.push_back(program.name);
  if (!subject.id.name.empty()) report.matrix->cases[program.name].push_back(subject.id.name);
  for (Total& total : verdict.regression.totals) report.matrix->totals.push_back(std::move(total));

  if (!verdict.updated.empty()) report.updated.push_back(verdict.updated);

  const std::vector<Levels>& layers = planned.policy.layers;
  report.matrix->shows_profiler |=
      planned.policy.strict || std::ranges::any_of(layers, names_profiler_check);

  ProgramSummary& summary = results.programs[program.name];
  if (summary.compiler.empty()) summary.compiler = verdict.facts.compiler;
  for (const Check check : all_checks()) {
    const bool applies = (check != Check::golden || planned.golden) &&
                         (check != Check::regression || !planned.limits.empty());
    summary.levels[std::string(name_of(check))] =
        applies ? planned.policy.level_of(check) : summary.level_of(check);
  }
}

/// In an order that is the same whichever shards they come from.
void add_vanished(TotalsVerdict vanished, Report& report) {
  std::ranges::stable_sort(vanished.findings, {},
                           [](const Finding& f) { return std::tie(f.program, f.measurement); });
  std::ranges::stable_sort(vanished.totals, {},
                           [](const Total& t) { return std::tie(t.program, t.name); });
  append(report.findings, std::move(vanished.findings));
  std::ranges::move(vanished.totals, std::back_inserter(report.matrix->totals));
}

/// Returns how many runs were left out. A model that no program ran under is no setting of the
/// report.
size_t drop_unused_settings(Matrix& matrix) {
  std::set<std::string> used = {matrix.settings.at(0).setting.name};
  for (const Sample& run : matrix.runs) used.insert(run.setting);
  std::erase_if(matrix.settings, [&](const SettingSummary& summary) {
    return summary.setting.is_optional && !used.contains(summary.setting.name);
  });
  size_t count = 0;
  for (const auto& [program, settings] : matrix.left_out) {
    for (const auto& [setting, runs] : settings) count += runs;
  }
  return count;
}

void note_skipped(Report& report) {
  // The base's version of it may have been judged in its place.
  std::set<std::string> seen;
  for (const Total& total : report.matrix->totals) seen.insert(case_key(total.program, total.name));
  std::map<std::string, Strings> skipped;
  for (const Sample& run : report.matrix->runs) {
    if (run.is_skipped() && seen.insert(run.key_of_case()).second)
      skipped[run.program].push_back(run.case_id.name);
  }
  for (const auto& [program, cases] : skipped) {
    const bool is_whole = cases[0].empty() || cases[0] == program;
    report.notes.push_back(note(is_whole ? "skipped, and so not judged"
                                         : "skipped, and so not judged: " + list_of(cases, 10),
                                program));
  }
}

void add_gone(const Plan& plan, const Findings& gone, Report& report) {
  for (const Finding& finding : gone) {
    const auto planned = std::ranges::find_if(
        plan.cases(), [&](const PlannedCase& p) { return p.program->name == finding.program; });
    if (finding.level == Level::note) {
      report.notes.push_back(finding);
    } else if (planned != plan.cases().end() && !planned->limits.empty()) {
      append(report.findings, with_levels({finding}, planned->policy));
    }
  }
}

/// A mistyped name would leave its measurement to the looser limit.
void check_measurement_patterns(const Plan& plan, const Selection& selection, Report& report) {
  if (!report.complete || selection.shard || !selection.measurements.empty()) return;
  std::map<std::string, Strings> names = report.matrix->cases;
  for (const Total& total : report.matrix->totals) {
    if (!report.matrix->cases.contains(total.program)) names[total.program].push_back(total.name);
  }
  for (const PlannedCase& planned : plan.cases()) {
    const Program& program = *planned.program;
    const auto known = names.extract(program.name);
    if (known.empty() || program.discovered) continue;
    for (const auto& entry : program.measurements) {
      const auto is_named = [&](const std::string& name) {
        return program.is_named(entry.first, name);
      };
      if (std::ranges::any_of(known.mapped(), is_named)) continue;
      const std::string nearest = suggestion(entry.first, known.mapped());
      append(report.findings,
             with_levels(
                 {{.check = Check::regression,
                   .fault = Fault::suite,
                   .message = in_quotes(entry.first) + " in `measurements` names no measurement" +
                              (nearest.ends_with('?') ? nearest : "."),
                   .advice = "Its limits apply to nothing. Correct the name, or remove it.",
                   .advisory = true,
                   .program = program.name}},
                 planned.policy));
    }
  }
}

void add_closing_notes(const Plan& plan, const PlanRecord& record, Report& report) {
  note_skipped(report);
  if (plan.repeats() == 1)
    report.notes.push_back(note("with one repeat, determinism is not checked"));
  if (report.matrix->settings.size() == 1)
    report.notes.push_back(note("with one setting, cpu-invariance is not checked"));
  add_gone(plan, record.gone, report);
  // Each test of CTest has a file, so a narrower `discover` leaves many.
  constexpr size_t most_orphans = 5;
  for (size_t i = 0; i < std::min(record.orphans.size(), most_orphans); ++i)
    report.notes.push_back(
        note(record.orphans[i] + " is orphaned: no program of this suite uses it"));
  if (record.orphans.size() > most_orphans)
    report.notes.push_back(note(fmt::format("golden files that are orphaned besides those: {}",
                                            record.orphans.size() - most_orphans)));
  // The cases of a program mostly have the same to say.
  report.notes = take_notes(report.notes);
}

/// Whatever the levels and the waivers are: a program that was never judged has not passed.
void require_usable_runs(const Plan& plan, Report& report) {
  std::map<std::string, bool> settled;
  std::set<std::string> failed;
  for (const Sample& run : report.matrix->runs) {
    settled[run.program] |= run.is_usable();
    if (!run.is_skipped()) failed.insert(run.program);
  }
  for (const auto& [program, settings] : report.matrix->left_out) settled.try_emplace(program);
  const bool any_usable = !usable_among(report.matrix->runs).empty();
  for (size_t i = 0; i < plan.cases().size(); ++i) {
    const Program& program = *plan.cases()[i].program;
    // CTest's tests are the cases of one project, and another shard may have those that run.
    if ((program.discovered && any_usable && !failed.contains(program.name)) ||
        (!plan.cases()[i].subject->id.name.empty() && plan.cells_of(i) == 0) ||
        (program.discovered && !report.matrix->shard.empty()))
      settled[program.name] = true;
  }
  for (const Finding& finding : report.findings) {
    if (finding.level == Level::error) settled[finding.program] = true;
  }
  for (const auto& [program, is_settled] : settled) {
    if (is_settled) continue;
    report.findings.push_back(
        {.check = Check::run,
         .message = failed.contains(program)
                        ? "No run left a usable profile, so nothing was checked."
                        : "All was skipped, so nothing was checked.",
         .advice = failed.contains(program) ? "Raise `run` and `format` to `error` to see why."
                                            : "No case at all is never a pass.",
         .waivable = false,
         .program = program});
  }
}

/// A new program passes beside others that were compared, but not alone.
void require_comparison(const Plan& plan, Report& report) {
  const std::vector<Total>& totals = report.matrix->totals;
  if (std::ranges::any_of(totals,
                          [](const Total& t) { return !t.limits.empty() && !t.baseline.empty(); }))
    return;
  for (const PlannedCase& planned : plan.cases()) {
    for (Finding& finding : report.findings) {
      if (finding.check != Check::regression || finding.fault != Fault::suite ||
          !finding.advisory || finding.program != planned.program->name)
        continue;
      finding.advisory = false;
      finding.advice =
          "No program at all was compared, which is never a pass. If that is intended, give "
          "--check regression=warn.";
      decide_level(finding, planned.policy.level_of(Check::regression), planned.policy.strict);
    }
  }
}

/// Each command runs only the finding's cell, and the one that it was compared with.
void add_reproducers(const Invocation& invocation, Report& report) {
  const Matrix& matrix = report.matrix.value();
  std::set<std::pair<std::string, std::string>> has_passed;
  for (const Sample* run : usable_among(matrix.runs))
    has_passed.emplace(run->key_of_case(), run->setting);
  for (Finding& finding : report.findings) {
    if (finding.fault == Fault::suite) continue;
    // A named dump cannot run alone, nor can what only the base has.
    Invocation rerun = invocation.for_program(
        is_among(finding.program, matrix.programs) ? finding.program : "",
        is_among(finding.measurement, matrix.cases_of_program(finding.program))
            ? finding.measurement
            : "");
    rerun.add("--setting", finding.reference_setting);
    rerun.add("--setting", finding.setting);
    finding.reproduce = rerun.text();
    const bool fails_at_times =
        finding.check == Check::run && finding.fault == Fault::program && finding.repeat &&
        has_passed.contains({case_key(finding.program, finding.measurement), finding.setting});
    if (finding.check == Check::determinism || fails_at_times)
      finding.hunt = rerun.as_hunt().text();
  }
}

/// Not for a program whose mismatches are all waived: those are meant to stay.
std::string proposed_goldens(const Plan& plan, const JudgedMatrix& judged, const Report& report) {
  std::set<std::string> open;
  for (const Finding& finding : report.findings) {
    const bool concerns_file = finding.check == Check::golden || !finding.golden.file.empty();
    if (concerns_file && finding.level != Level::waived) open.insert(finding.program);
  }
  std::string patch;
  for (size_t i = 0; i < judged.cases.size(); ++i) {
    if (open.contains(plan.cases()[i].program->name)) patch += judged.cases[i].patch;
  }
  return patch;
}

void store(const Results& results, const std::string& patch, const ResultsFolder& folder,
           const JsonRenderer& json_of) {
  const std::vector<Sample>& runs = results.report.matrix->runs;
  Manifest manifest{results.report.complete};
  for (const Sample& run : runs) {
    if (!run.files.empty()) manifest.kept.push_back(run.folder);
  }
  // This leaves no empty folders behind.
  if (manifest.complete && manifest.kept.size() < runs.size())
    folder.remove_runs_but({manifest.kept.begin(), manifest.kept.end()});
  if (!patch.empty()) write_file(folder.path_of(results_file::patch), patch);
  folder.write_report(json_of(results.report));
  for (const char* name : {results_file::journal, results_file::report}) {
    if (is_file(folder.path_of(name))) manifest.files[name] = digest_of_file(folder.path_of(name));
  }
  write_summary(folder.path_of(results_file::summary), manifest, results);
}

}  // namespace

JudgedMatrix::JudgedMatrix(const Plan& plan)
    : runs(plan.cases().size()), left_out(runs.size()), cases(runs.size()) {
  for (size_t i = 0; i < cases.size(); ++i) cases[i].cells.resize(plan.cells_of(i));
}

std::span<Sample> JudgedMatrix::runs_of(const Plan& plan, size_t subject) {
  if (runs[subject].empty() && left_out[subject].empty())
    runs[subject].resize(plan.runs_of(subject));
  return runs[subject];
}

std::span<Sample> JudgedMatrix::repeats_of(const Plan& plan, const PlannedRun& run) {
  return runs_of(plan, run.subject).subspan(plan.cell_of(run) * plan.repeats(), plan.repeats());
}

void JudgedMatrix::set_aside_left_out(const Plan& plan, size_t subject) {
  if (!left_out[subject].empty()) return;
  const std::span<Sample> all = runs_of(plan, subject);
  std::vector<Sample> made;
  std::vector<Findings> cells;
  for (size_t first = 0; first < all.size(); first += plan.repeats()) {
    const std::span<Sample> repeats = all.subspan(first, plan.repeats());
    if (std::ranges::all_of(repeats, &Sample::is_left_out)) {
      left_out[subject].push_back({plan.run(plan.first_run_of(subject) + first).setting,
                                   repeats[0].is_needless(), repeats[0].same_as});
    } else {
      std::ranges::move(repeats, std::back_inserter(made));
      cells.push_back(std::move(cases[subject].cells.at(first / plan.repeats())));
    }
  }
  runs[subject] = std::move(made);
  cases[subject].cells = std::move(cells);
  cases[subject].cell_totals = std::vector<CellTotals>();
}

Results conclude(const Plan& plan, const PlanRecord& record, JudgedMatrix judged,
                 const ResultsFolder& folder, const JsonRenderer& json_of, const Selection& later,
                 const std::function<void(Results&)>& adjust) {
  Selection selection = record.selection;
  Results results{.provenance = judged.provenance, .suite = plan.suite().path};
  Report& report = results.report;
  Matrix& matrix = report.matrix.emplace();
  matrix.profiler = results.provenance.machine.profiler;
  matrix.project = file_name(project_root(plan.suite()));
  matrix.commit = results.provenance.commit;
  matrix.repeats = plan.repeats();
  matrix.shard = selection.shard ? selection.shard->name() : "";
  matrix.edited_lines = std::move(judged.edited_lines);

  add_settings(plan, std::move(judged.settings), report);
  std::vector<CpuPath> paths;
  for (size_t i = 0; i < plan.cases().size(); ++i) {
    add_case(plan, i, judged, results);
    judged.runs[i] = std::vector<Sample>();
    paths.insert(paths.end(), judged.cases[i].cpu_paths.begin(), judged.cases[i].cpu_paths.end());
  }
  add_vanished(std::move(judged.vanished), report);
  report.notes = take_notes(report.findings);
  report.complete = matrix.runs.size() + drop_unused_settings(matrix) == plan.runs_of_shard() &&
                    !judged.has_waiting_totals;
  add_cpu_paths(paths, report);
  add_closing_notes(plan, record, report);
  if (report.complete && matrix.shard.empty()) require_comparison(plan, report);
  check_measurement_patterns(plan, selection, report);
  if (adjust) adjust(results);
  change_levels(later.checks, later.strict, results);
  std::erase_if(report.notes, [&](const Finding& each) {
    return !matrix.shows_profiler && each.message == unchecked_library_lines;
  });
  selection.strict = selection.strict || later.strict;
  for (const auto& [name, level] : later.checks) selection.checks[name] = level;
  apply_waivers(plan.expanded(), selection, day_of(time_now()), report);
  drop_repeated_attribution(report.findings);
  if (report.complete) require_usable_runs(plan, report);
  add_reproducers(record.invocation, report);
  take_sources(report, plan.expanded(), judged.sources_of_shards);

  const std::string patch = proposed_goldens(plan, judged, report);
  if (!patch.empty()) report.patch = results_file::patch;
  store(results, patch, folder, json_of);
  return results;
}

}  // namespace samegrind
