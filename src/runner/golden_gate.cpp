#include "runner/golden_gate.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "checks/golden.h"
#include "runner/toolchain.h"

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
  for (auto& [name, declared] : measured.declarations) declared.file = shown_path(declared.file);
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

GoldenGate::GoldenGate(const Suite& suite, const std::vector<PlannedProgram>& programs, bool update)
    : goldens_(programs.size()), update_(update) {
  const auto has_golden = [](const PlannedProgram& planned) { return planned.golden; };
  if (update && std::none_of(programs.begin(), programs.end(), has_golden)) {
    throw input_error(suite.golden_dir.empty()
                          ? "--update needs a suite with a golden_dir; `samegrind init` writes one"
                          : "--update has nothing to record: the golden check is off");
  }
  if (suite.golden_dir.empty()) return;
  const GoldenFolder& folder = folder_.emplace(suite.golden_dir);
  for (size_t i = 0; i < programs.size(); ++i) {
    const Program& program = *programs[i].program;
    if (!programs[i].golden) continue;
    goldens_[i] = folder.load(program.name, update);
    if (program.golden && program.golden->level != GoldenLevel::shape) needs_cpu_ = true;
  }
  Strings names;
  for (const Program& program : suite.programs) names.push_back(program.name);
  orphans_ = folder.orphans(names);
}

void GoldenGate::judge(const Workshop& workshop, size_t program,
                       const std::vector<const RunResult*>& runs, const Findings& earlier,
                       ProgramResult& result) const {
  const Plan& plan = workshop.plan;
  const PlannedProgram& planned = plan.programs()[program];
  if (!folder_ || !planned.golden || (runs.empty() && !update_)) return;
  const std::string& name = planned.program->name;
  const GoldenOptions options = planned.program->golden.value_or(GoldenOptions{});
  const std::vector<Golden>& goldens = goldens_[program];
  Measured measured = measure(*planned.program, runs);
  measured.toolchain = toolchain_of(workshop, planned, runs, needs_cpu_ ? &cpu_ : nullptr);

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
    golden.path =
        previous != nullptr ? previous->path : folder_->new_path(name, golden.toolchain, goldens);
    return golden;
  };
  const std::string reason =
      reason_to_refuse(earlier, measured, runs.size() == plan.cells_of(program) * plan.repeats());
  if (!update_) {
    // A part of the settings cannot tell whether one file holds under all.
    const bool recordable =
        findings.empty() && reason.empty() && plan.cells_of(program) == plan.settings().size();
    if (findings.empty() || !goldens.empty())
      append(findings, check_golden(options, measured, goldens, folder_->usual_path(name)));
    if (recordable && !findings.empty()) result.patch = GoldenFolder::patch_to(proposal());
    append(result.findings, with_levels(std::move(findings), planned.policy));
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
  if (!findings.empty()) return append(result.findings, std::move(findings));

  const Golden golden = proposal();
  if (folder_->save(golden)) {
    result.updated = golden.path;
  } else {
    result.notices.emplace_back("the golden file is up to date");
  }
}

}  // namespace samegrind
