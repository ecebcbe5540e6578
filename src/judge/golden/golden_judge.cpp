#include "judge/golden/golden_judge.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/golden/check.h"
#include "judge/golden/folder.h"
#include "judge/golden/totals.h"

namespace samegrind {
namespace {

ProgramSnapshots snapshots_of(const Program& program, const Samples& runs) {
  ProgramSnapshots measured;
  for (const Sample* run : runs) {
    if (measured.settings.empty() || measured.settings.back().setting != run->setting) {
      measured.settings.push_back({run->setting});
    }
    std::vector<const Snapshot*>& snapshots = measured.settings.back().snapshots;
    const Snapshot& snapshot = run->golden->snapshot;
    const auto same = [&](const auto* known) { return known == &snapshot || *known == snapshot; };
    if (std::ranges::any_of(snapshots, same)) continue;
    snapshots.push_back(&snapshot);
    measured.declarations.insert(run->golden->declarations.begin(),
                                 run->golden->declarations.end());
    measured.has_debug_information = run->golden->has_debug_information;
    measured.has_children = run->has_children;
    if (run->has_free_threads() && program.threads == ThreadPolicy::warn)
      measured.follows_schedule = true;
  }
  return measured;
}

/// Why these runs must not be recorded; empty if they may be.
std::string reason_to_refuse(const Findings& earlier, const ProgramSnapshots& measured,
                             bool all_usable) {
  const auto any = [&](auto matches) { return std::ranges::any_of(earlier, matches); };
  if (!all_usable ||
      any([](const Finding& f) { return f.check <= Check::format && !f.advisory; })) {
    return "a run failed";
  }
  const auto varies = [](const auto& under) { return under.snapshots.size() > 1; };
  if (any([](const Finding& f) { return f.check == Check::determinism && !f.advisory; }) ||
      std::ranges::any_of(measured.settings, varies)) {
    return "the program is not deterministic";
  }
  if (any([](const Finding& f) {
        return f.check == Check::cpu_invariance && f.level == Level::error;
      })) {
    return "the program differs between settings";
  }
  return "";
}

/// Templates make a file that nobody can review.
Findings notes_on_long_names(const ProgramSnapshots& measured) {
  constexpr size_t readable = 200;
  size_t longest = 0;
  for (const ProgramSnapshots::UnderSetting& under : measured.settings) {
    for (const auto& [name, function] : under.snapshots.at(0)->functions)
      longest = std::max(longest, name.size());
  }
  if (longest <= readable) return {};
  return {note(fmt::format(
      "its golden file has names of over {} characters, and changes whenever a template does; "
      "`golden: total` gates its costs in a line",
      readable))};
}

}  // namespace

std::set<std::pair<std::string, std::string>> needless_among(std::span<const Sample> runs) {
  std::set<std::pair<std::string, std::string>> cells;
  for (const Sample& run : runs) {
    if (run.is_needless()) cells.emplace(run.case_id.name, run.setting);
  }
  return cells;
}

GoldenJudge::GoldenJudge(const ExpandedSuite& suite, const Case& subject, GoldenFiles files,
                         bool update)
    : suite_(suite),
      subject_(subject),
      program_(*subject.program),
      files_(std::move(files)),
      goldens_(parse_goldens(files_, subject.golden_name(), update)),
      update_(update) {}

GoldenVerdict GoldenJudge::judge(const GoldenInput& input) const {
  GoldenVerdict verdict;
  if (input.runs.empty() && !update_) return verdict;
  if (program_.golden_level() == GoldenLevel::total) return judge_totals(input);
  const GoldenOptions options = program_.golden.value_or(GoldenOptions{});
  ProgramSnapshots measured = snapshots_of(program_, input.runs);
  measured.toolchain = input.toolchain;
  for (const Setting& setting : suite_.settings) {
    if (setting.is_optional) measured.optional_settings.push_back(setting.name);
  }
  Findings notes = notes_on_long_names(measured);
  Findings& findings = verdict.findings;
  if (!input.runs.empty()) findings = check_selection(options, measured);
  if (!input.runs.empty() && findings.empty() && options.functions.empty() &&
      options.level != GoldenLevel::process) {
    for (const std::string& object : input.runs[0]->golden->unrecorded) {
      notes.push_back(note(fmt::format(
          "code in {} has no debug information, so the golden file leaves it out", object)));
    }
  }
  const auto proposal = [&] {
    Strings all_settings;
    for (const Setting& setting : suite_.settings) {
      if (!input.needless.contains({subject_.id.name, setting.name}))
        all_settings.push_back(setting.name);
    }
    const Golden* previous = golden_to_replace(options.level, measured.toolchain, goldens_);
    Golden golden = make_golden(options.level, measured, all_settings, previous);
    golden.path =
        path_to_record(files_, subject_.golden_name(), golden.toolchain, goldens_, previous);
    return golden;
  };
  const std::string reason = reason_to_refuse(input.earlier, measured, input.all_usable);
  if (!update_) {
    const bool recordable = findings.empty() && reason.empty() && !input.other_shards_have_more;
    if (findings.empty() || !goldens_.empty())
      append(findings, check_golden(options, measured, goldens_,
                                    usual_golden_path(files_, subject_.golden_name())));
    add_notes(notes, unjudged_in(options, measured, goldens_));
    for (Finding& finding : findings) {
      if (!reason.empty() && contains(finding.advice, "--update"))
        finding.advice =
            fmt::format("No golden file can be recorded yet, because {}. Fix that first.", reason);
    }
    if (recordable && !findings.empty()) verdict.patch = golden_patch(files_, proposal());
  } else {
    record(proposal, reason, verdict);
  }
  findings.insert(findings.begin(), notes.begin(), notes.end());
  return verdict;
}

Baseline GoldenJudge::listing() const {
  Baseline baseline;
  for (const Golden& golden : goldens_) {
    if (golden.level != GoldenLevel::total || !baseline.name.empty()) continue;
    baseline.name = golden.path;
    for (const auto& [name, lines] : golden.totals) baseline.listed[program_.name].push_back(name);
  }
  return baseline;
}

Baseline GoldenJudge::baseline(const Case& subject, const Toolchain& toolchain) const {
  if (const Golden* golden = closest_totals(goldens_, toolchain)) {
    Baseline baseline = baseline_in(*golden, suite_, subject);
    // The file names the compilers of all the cases.
    std::set<std::string>& recorded = baseline.file.value().toolchain.compilers;
    if (!subject.id.name.empty() && std::ranges::includes(recorded, toolchain.compilers))
      recorded = toolchain.compilers;
    return baseline;
  }
  Baseline baseline{.name = goldens_.empty() ? usual_golden_path(files_, subject_.golden_name())
                                             : goldens_[0].path,
                    .file = Baseline::File{}};
  // Whoever adds a test to CTest has not touched the suite, so it is new like a case.
  if (goldens_.empty() && program_.discovered) return baseline;
  baseline.cases[program_.name].failure = {
      .message = goldens_.empty()
                     ? fmt::format("The golden file {} is missing.", baseline.name)
                     : fmt::format("{} has the level {}, but the suite asks for total.",
                                   baseline.name, name_of(goldens_[0].level)),
      .advice =
          "Run again with --update to record it, and commit the result; or compare with an earlier "
          "commit by --against REF."};
  return baseline;
}

GoldenVerdict GoldenJudge::judge_totals(const GoldenInput& input) const {
  const auto proposal = [&] {
    const Golden* previous = totals_to_replace(goldens_, input.toolchain);
    Golden golden = make_totals(suite_, program_, input.runs, input.toolchain, previous);
    for (const auto& [measurement, setting] : input.needless) {
      // The named dumps of a whole program have names of their own.
      const auto [first, end] = measurement.empty()
                                    ? std::pair(golden.totals.begin(), golden.totals.end())
                                    : golden.totals.equal_range(measurement);
      for (auto named = first; named != end; ++named) named->second.erase(section_name(setting));
    }
    // Another toolchain that gives the same totals is no news.
    const Golden* closest = closest_totals(goldens_, input.toolchain);
    if (closest != nullptr && closest->totals == golden.totals) return *closest;
    golden.path =
        path_to_record(files_, subject_.golden_name(), golden.toolchain, goldens_, previous);
    return golden;
  };
  // The median of a flaky program can be recorded, where the suite puts up with the flake.
  Findings earlier = input.earlier;
  std::erase_if(earlier, [](const Finding& f) {
    return f.check == Check::determinism && f.level != Level::error;
  });
  const std::string reason = reason_to_refuse(earlier, {}, input.all_usable);
  GoldenVerdict verdict;
  if (update_) {
    record(proposal, reason, verdict);
  } else if (reason.empty() && !input.other_shards_have_more) {
    verdict.patch = golden_patch(files_, proposal());
  }
  return verdict;
}

void GoldenJudge::record(const std::function<Golden()>& proposal, const std::string& reason,
                         GoldenVerdict& verdict) const {
  Findings& findings = verdict.findings;
  if (!reason.empty()) {
    findings.push_back(
        {.check = Check::golden,
         .message = fmt::format("The golden file was not updated, because {}.", reason),
         .advice = "Fix that first: a golden file must hold in every run."});
  }
  // A refusal is an error at any level: the command did not do what it was asked.
  for (Finding& finding : findings) finding.waivable = false;
  if (!findings.empty()) return;
  const Golden golden = proposal();
  if (save_golden(golden)) {
    verdict.updated = golden.path;
  } else {
    findings.push_back(note("the golden file is up to date"));
  }
  for (const Golden& other : goldens_) {
    if (!other.conflicted || other.path == golden.path) continue;
    findings.push_back(
        {.check = Check::golden,
         .fault = Fault::suite,
         .message = other.path + " has a merge conflict, and only its own toolchain can record it.",
         .advice =
             "Take either side of the conflict, as with `git checkout --ours`, or delete the file. "
             "The next run on that toolchain proposes a patch.",
         .waivable = false,
         .golden = {other.path}});
  }
}

}  // namespace samegrind
