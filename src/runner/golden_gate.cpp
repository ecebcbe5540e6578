#include "runner/golden_gate.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "checks/golden.h"
#include "store/golden_folder.h"

namespace samegrind {
namespace {

Measured measure(const Program& program, const std::vector<const RunResult*>& runs) {
  Measured measured;
  for (const RunResult* run : runs) {
    if (measured.settings.empty() || measured.settings.back().setting != run->summary.setting) {
      measured.settings.push_back({run->summary.setting});
    }
    std::vector<const Snapshot*>& snapshots = measured.settings.back().snapshots;
    const Snapshot& snapshot = run->golden->snapshot;
    const auto same = [&](const Snapshot* known) {
      return known == &snapshot || *known == snapshot;
    };
    if (std::any_of(snapshots.begin(), snapshots.end(), same)) continue;
    snapshots.push_back(&snapshot);
    measured.declarations.insert(run->golden->declarations.begin(),
                                 run->golden->declarations.end());
    if (run->summary.threaded && program.threads == ThreadPolicy::warn)
      measured.follows_schedule = true;
  }

  return measured;
}

/// Why these runs must not be recorded; empty if they may be.
std::string reason_to_refuse(const Findings& earlier, const Measured& measured, bool all_usable) {
  const auto any = [&](auto matches) {
    return std::any_of(earlier.begin(), earlier.end(), matches);
  };
  if (!all_usable ||
      any([](const Finding& f) { return f.check <= Check::format && !f.advisory; })) {
    return "a run failed";
  }
  const auto varies = [](const Measured::UnderSetting& s) { return s.snapshots.size() > 1; };
  if (any([](const Finding& f) { return f.check == Check::determinism && !f.advisory; }) ||
      std::any_of(measured.settings.begin(), measured.settings.end(), varies)) {
    return "the program is not deterministic";
  }
  if (any([](const Finding& f) {
        return f.check == Check::cpu_invariance && f.level == Level::error;
      })) {
    return "the program differs between settings";
  }
  return "";
}

}  // namespace

GoldenGate::GoldenGate(const std::vector<PlannedProgram>& programs, std::vector<GoldenFiles> files,
                       bool update)
    : files_(std::move(files)), update_(update) {
  for (size_t i = 0; i < programs.size(); ++i) {
    const Program& program = *programs[i].program;
    goldens_.push_back(parse_goldens(files_[i], program.name, update));
    if (programs[i].golden && program.golden && program.golden->level != GoldenLevel::shape)
      needs_cpu_ = true;
  }
}

GoldenGate read_goldens(const Suite& suite, const Selection& selection, Strings& orphans) {
  const std::vector<PlannedProgram> programs = select_programs(suite, selection);
  const auto has_golden = [](const PlannedProgram& planned) { return planned.golden; };
  if (selection.update && std::none_of(programs.begin(), programs.end(), has_golden)) {
    throw input_error(suite.golden_dir.empty()
                          ? "--update needs a suite with a golden_dir; `samegrind init` writes one"
                          : "--update has nothing to record: the golden check is off");
  }
  std::vector<GoldenFiles> files(programs.size());
  if (!suite.golden_dir.empty()) {
    const GoldenFolder folder(suite.golden_dir);
    for (size_t i = 0; i < programs.size(); ++i) {
      if (programs[i].golden) files[i] = folder.read(programs[i].program->name);
    }
    Strings names;
    for (const Program& program : suite.programs) names.push_back(program.name);
    orphans = folder.orphans(names);
  }
  return {programs, std::move(files), selection.update};
}

void GoldenGate::judge(const Plan& plan, size_t program, const std::vector<const RunResult*>& runs,
                       const Findings& earlier, ProgramResult& result) const {
  const PlannedProgram& planned = plan.programs()[program];
  if (!planned.golden || (runs.empty() && !update_)) return;
  const GoldenFiles& files = files_[program];
  const std::string& name = planned.program->name;
  const GoldenOptions options = planned.program->golden.value_or(GoldenOptions{});
  const std::vector<Golden>& goldens = goldens_[program];
  Measured measured = measure(*planned.program, runs);
  measured.toolchain = result.facts.toolchain;

  Findings findings = runs.empty() ? Findings() : check_selection(options, measured);
  if (!runs.empty() && findings.empty() && options.functions.empty() &&
      options.level != GoldenLevel::process) {
    for (const std::string& object : runs[0]->golden->unrecorded) {
      result.notices.push_back(fmt::format(
          "code in {} has no debug information, so the golden file leaves it out", object));
    }
  }
  const auto proposal = [&] {
    Strings all_settings;
    for (const Setting& setting : plan.suite().settings) all_settings.push_back(setting.name);
    const Golden* previous = golden_to_replace(options.level, measured.toolchain, goldens);
    Golden golden = make_golden(options.level, measured, all_settings, previous);
    golden.path = previous != nullptr ? previous->path
                                      : new_golden_path(files, name, golden.toolchain, goldens);
    return golden;
  };
  const std::string reason =
      reason_to_refuse(earlier, measured, runs.size() == plan.runs_of(program));
  if (!update_) {
    // A part of the settings cannot tell whether one file holds under all.
    const bool recordable = findings.empty() && reason.empty() && !plan.spans_shards(program);
    if (findings.empty() || !goldens.empty())
      append(findings, check_golden(options, measured, goldens, usual_golden_path(files, name)));
    if (recordable && !findings.empty()) result.patch = golden_patch(files, proposal());
    append(result.golden, with_levels(std::move(findings), planned.policy));
    return;
  }
  if (!reason.empty()) {
    findings.push_back(
        {.check = Check::golden,
         .message = fmt::format("The golden file was not updated, because {}.", reason),
         .advice = "Mend that first: a golden file must hold in every run."});
  }
  // A refusal is an error at any level: the command did not do what it was asked.
  for (Finding& finding : findings) finding.waivable = false;
  if (!findings.empty()) return append(result.golden, std::move(findings));

  const Golden golden = proposal();
  if (save_golden(golden)) {
    result.updated = golden.path;
  } else {
    result.notices.emplace_back("the golden file is up to date");
  }
}

}  // namespace samegrind
