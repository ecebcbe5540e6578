// If shards on other toolchains agree all the same, they are judged as one. Otherwise each group
// is judged alone, and a warning says what differs.
#include "judge/case_judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/files.h"
#include "base/phrases.h"
#include "engine/own_code.h"
#include "engine/run_check.h"
#include "judge/checks/checks.h"
#include "judge/checks/waivers.h"
#include "judge/coverage.h"
#include "judge/difference/runs.h"
#include "judge/golden/snapshot.h"
#include "model/report.h"
#include "model/sameness.h"
#include "runs/provenance.h"
#include "runs/retention.h"

namespace samegrind {
namespace {

/// Without own code, `cpu-invariance` would pass by comparing nothing.
Findings check_own_code(const Case& subject, const OwnCode& own) {
  // A region need not lead into each of them.
  if (subject.id.is_region()) return {};
  Strings messages;
  for (const std::string& entry : subject.program->own) {
    const auto matches = [&](const std::string& object) {
      return own_entry_matches(entry, object);
    };
    // The tests of a project share their entries, and each loads only some.
    if (std::ranges::any_of(own.objects, matches) ||
        (subject.program->discovered && is_file(entry)))
      continue;
    messages.push_back(
        fmt::format("{} in `own` matches no object that ran.", in_quotes(shown_path(entry))));
  }
  if (own.objects.empty() && messages.empty()) messages.emplace_back("No cost lies in own code.");
  Findings findings;
  for (const std::string& message : messages) {
    findings.push_back(
        {.check = Check::cpu_invariance,
         .fault = Fault::suite,
         .message = message,
         .advice = "Only own code is compared between settings; `own` names libraries that count.",
         .advisory = true});
  }
  return findings;
}

Finding toolchains_differ(const ToolchainGroup& a, const ToolchainGroup& b) {
  return {.check = Check::cpu_invariance,
          .fault = Fault::suite,
          .message = fmt::format("Not comparable: shard {} ran on another toolchain than shard {}, "
                                 "and its results differ.",
                                 list_of(b.shards, 3), list_of(a.shards, 3)),
          .details = contradictions(a.toolchain, b.toolchain),
          .advice =
              "The toolchain may be the cause, so the program is not blamed. Give all shards "
              "the same compiler, libraries and profiler.",
          .advisory = true};
}

Findings compare_settings(const PlannedCase& planned, const std::vector<ShardRuns>& shards,
                          std::vector<ToolchainGroup> groups, std::span<const Sample> all,
                          const CaseVerdict& verdict) {
  const Program& program = *planned.program;
  if (groups.empty() || !planned.policy.is_on(Check::cpu_invariance)) return {};
  Findings findings;
  for (const ToolchainGroup& group : groups) {
    if (!ran_alike(program, *groups[0].runs[0], *group.runs[0]))
      findings.push_back(toolchains_differ(groups[0], group));
  }
  const std::vector<ToolchainGroup> as_one =
      group_by_toolchain(shards, [](const ShardRuns&) { return Toolchain{}; });
  if (findings.empty()) groups = as_one;
  append(findings, check_own_code(*planned.subject, own_code_of(as_one[0].runs)));
  Findings between_repeats;
  for (const Findings& cell : verdict.cells) append(between_repeats, cell);
  for (const ToolchainGroup& group : groups) {
    append(findings, check_cpu_invariance(
                         program, group.runs,
                         planned.policy.is_on(Check::determinism) ? &between_repeats : nullptr,
                         group.locator()));
  }
  const size_t repeats = all.size() / verdict.cells.size();
  for (size_t first = 0; first < all.size(); first += repeats)
    append(findings, check_ending(program, *groups[0].runs[0], all.subspan(first, repeats),
                                  groups[0].locator()));
  return with_levels(std::move(findings), planned.policy);
}

void judge_golden(const Plan& plan, const GoldenJudge& gate, const CaseRuns& runs, bool one_system,
                  CaseVerdict& verdict) {
  // Each shard names only the compilers of the functions that ran in it.
  std::set<std::string> compilers;
  for (const ShardRuns& shard : runs.shards)
    compilers.insert(shard.facts.toolchain.compilers.begin(),
                     shard.facts.toolchain.compilers.end());
  std::vector<ToolchainGroup> groups = group_by_toolchain(runs.shards, [&](const ShardRuns& shard) {
    Toolchain toolchain = shard.facts.toolchain;
    if (one_system) toolchain.compilers = compilers;
    return toolchain;
  });
  // `--update` must refuse a program without a usable run.
  if (groups.empty()) groups.emplace_back();

  // A dependence on the setting that is waived can be recorded, in a section for each.
  const PlannedCase& planned = plan.cases()[runs.subject];
  const Findings earlier =
      waived_findings_of(plan, runs.subject, runs.shards[0].machine.profiler, runs.all, verdict);
  for (const ToolchainGroup& group : groups) {
    GoldenVerdict golden = gate.judge({group.runs, group.toolchain, earlier,
                                       groups.size() == 1 && are_all_usable(runs.all),
                                       plan.spans_shards(runs.subject), needless_among(runs.all)});
    // What groups say alike stands once.
    std::erase_if(golden.findings, [&](const Finding& finding) {
      return std::ranges::any_of(verdict.golden, [&](const Finding& known) {
        return known.message == finding.message && known.setting == finding.setting &&
               known.details == finding.details;
      });
    });
    append(verdict.golden, with_levels(std::move(golden.findings), planned.policy));
    verdict.updated = golden.updated;
    verdict.patch = golden.patch;
  }
}

}  // namespace

Findings judge_cell(const PlannedCase& planned, std::span<const Sample> repeats,
                    const Locator& locate) {
  const Samples usable = usable_among(repeats);
  Findings findings;
  if (planned.policy.is_on(Check::determinism))
    findings = check_determinism(*planned.program, usable, locate);
  append(findings, check_dump_order(usable));
  return with_levels(std::move(findings), planned.policy);
}

void judge_case(const Plan& plan, const GoldenJudges& goldens, const CaseRuns& runs,
                CaseVerdict& verdict) {
  const PlannedCase& planned = plan.cases()[runs.subject];
  Findings notes;
  for (const ShardRuns& shard : runs.shards) {
    if (verdict.facts.compiler.empty()) verdict.facts = shard.facts;
    append(notes, shard.facts.notes);
  }
  verdict.facts.notes = take_notes(notes);
  add_notes(verdict.notes, notices_of_runs(runs.all));
  add_notes(verdict.notes, unjudged_of(plan, planned, usable_among(runs.all)));
  const auto has_difference = [](const Findings& cell) {
    return std::ranges::any_of(cell, [](const Finding& f) { return f.difference && !f.advisory; });
  };
  if (verdict.cells.size() > 1 && planned.policy.is_on(Check::cpu_invariance) &&
      std::ranges::any_of(verdict.cells, has_difference))
    verdict.notes.push_back(note(
        "functions that differ between repeats are not compared across settings; a `pin` can make "
        "them repeatable"));
  const std::vector<ToolchainGroup> systems = group_by_toolchain(runs.shards, system_toolchain_of);
  if (const CaseVerdict* known = runs.known_comparison) {
    std::tie(verdict.comparison, verdict.cpu_paths) = std::tie(known->comparison, known->cpu_paths);
  } else {
    verdict.comparison = compare_settings(planned, runs.shards, systems, runs.all, verdict);
    if (!plan.spans_shards(runs.subject))
      verdict.cpu_paths = cpu_paths_of(usable_among(runs.all), verdict.facts.variants);
  }
  const bool is_skipped = std::ranges::all_of(
      runs.all, [](const Sample& run) { return run.is_skipped() || run.is_left_out(); });
  // judge/conclusion.h has the other level.
  if (goldens[runs.subject] && planned.program->golden_level() != GoldenLevel::total && !is_skipped)
    judge_golden(plan, *goldens[runs.subject], runs, systems.size() == 1, verdict);
}

Findings waived_findings_of(const Plan& plan, size_t subject, const std::string& profiler,
                            std::span<const Sample> runs, const CaseVerdict& verdict) {
  const PlannedCase& planned = plan.cases()[subject];
  Findings findings = findings_of(runs, verdict);
  for (Finding& finding : findings) planned.subject->sign(finding);
  WaiverContext context{
      .profiler = profiler, .strict = planned.policy.strict, .today = day_of(time_now())};
  for (const Setting& setting : plan.settings()) context.settings.push_back(setting.name);
  mark_waived(plan.suite(), context, findings);
  return findings;
}

Findings findings_of(std::span<const Sample> runs, const CaseVerdict& verdict) {
  Findings findings;
  for (size_t cell = 0; cell < verdict.cells.size(); ++cell) {
    const size_t repeats = runs.size() / verdict.cells.size();
    std::set<const Findings*> seen = {nullptr};
    for (const Sample& run : runs.subspan(cell * repeats, repeats)) {
      for (Finding finding :
           seen.insert(run.attribution.get()).second ? *run.attribution : Findings()) {
        finding.setting = run.setting;
        finding.repeat = run.repeat;
        finding.profile = join_path(run.folder, finding.profile);
        findings.push_back(std::move(finding));
      }
      append(findings, run.findings);
    }
    append(findings, verdict.cells[cell]);
  }
  append(findings, verdict.comparison);
  append(findings, verdict.facts.notes);
  append(findings, verdict.regression.findings);
  append(findings, verdict.notes);
  append(findings, verdict.golden);
  return findings;
}

void drop_unwanted_files(Keep keep, std::span<Sample> runs, const CaseVerdict& verdict,
                         const ResultsFolder& results) {
  if (keep == Keep::all) return;
  Findings findings = findings_of(runs, verdict);
  drop_repeated_attribution(findings);
  // The empty name stands for all settings.
  std::set<std::string> failing;
  for (const Finding& finding : findings) {
    if (finding.level != Level::error) continue;
    failing.insert(finding.setting);
    if (!finding.reference_setting.empty()) failing.insert(finding.reference_setting);
  }
  for (Sample& run : runs) {
    if (keep == Keep::none || !(failing.contains("") || failing.contains(run.setting)))
      drop_files(run, results);
  }
}

bool ran_alike(const Program& program, const Sample& a, const Sample& b) {
  return are_same(a, b, sameness_rule(program, Across::settings, {&a, &b}).scope);
}

void check_single_run(const PlannedCase& planned, const RunFiles& files, Symbolizer& symbolizer,
                      Sample& run) {
  const Program& program = *planned.program;
  if (const std::string need = run.is_optional ? need_of_newer_cpu(program, run, files) : "";
      !need.empty()) {
    run.state = SampleState::left_out;
    run.notices.push_back("it needs a newer processor, since " + need);
    return;
  }
  Findings findings = with_levels(check_run(program, run, files), planned.policy);
  if (has_error(findings)) run.state = SampleState::failed;
  Findings attribution;
  for (size_t i = 0; run.is_usable() && i < files.profiles.size(); ++i) {
    for (Finding& split :
         check_contiguity(files.profiles[i], filter_of(run.own), symbolizer.locator(false))) {
      ++run.splits;
      split.profile = run.profiles[i];
      findings.push_back(std::move(split));
    }
    if (!planned.policy.is_on(Check::attribution)) continue;
    for (Finding& wrong : check_attribution(files.profiles[i], files.written[i], run.own,
                                            program.markers_required, symbolizer)) {
      wrong.profile = file_name(run.profiles[i]);
      attribution.push_back(std::move(wrong));
    }
  }
  if (run.is_usable() && files.lacks_library_lines && planned.policy.is_on(Check::attribution))
    run.notices.emplace_back(unchecked_library_lines);
  for (Finding& finding : findings) {
    finding.setting = run.setting;
    finding.repeat = run.repeat;
  }
  run.findings = with_levels(std::move(findings), planned.policy);
  if (!attribution.empty())
    run.attribution =
        std::make_shared<const Findings>(with_levels(std::move(attribution), planned.policy));
  if (run.is_usable() && planned.golden)
    run.golden =
        std::make_shared<const GoldenSample>(golden_sample_of(program, run, files, symbolizer));
}

}  // namespace samegrind
