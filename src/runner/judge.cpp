#include "runner/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/phrases.h"
#include "checks/comparisons.h"
#include "runner/own_code.h"

namespace samegrind {
namespace {

Observations observations_of(std::span<const RunResult> runs) {
  Observations observations;
  for (const RunResult& run : runs) {
    if (run.observation) observations.push_back(&*run.observation);
  }
  return observations;
}

bool is_on(const PlannedProgram& planned, Check check) {
  return planned.policy.level_of(check) != Level::off;
}

std::set<std::string> own_objects_of(const Observations& runs) {
  std::set<std::string> objects;
  for (const Observation* run : runs)
    objects.insert(run->own_objects.begin(), run->own_objects.end());
  return objects;
}

/// Without own code, `cpu-invariance` would pass by comparing nothing.
Findings check_own_code(const Program& program, const std::set<std::string>& objects) {
  Strings messages;
  for (const std::string& entry : program.own) {
    const auto matches = [&](const std::string& object) {
      return own_entry_matches(entry, object);
    };
    if (std::any_of(objects.begin(), objects.end(), matches)) continue;
    messages.push_back(
        fmt::format("{} in `own` matches no object that ran.", in_quotes(shown_path(entry))));
  }
  if (objects.empty() && messages.empty()) messages.emplace_back("No cost lies in own code.");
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

/// What was not judged, so that a pass claims no more than it shows.
Strings limits_of(const Workshop& workshop, const PlannedProgram& planned, const Observations& runs,
                  size_t settings) {
  const Program& program = *planned.program;
  const GoldenLevel level = program.golden.value_or(GoldenOptions{}).level;
  Strings notices;
  if (!runs[0]->is_own(program.executable) && !runs[0]->own_objects.empty()) {
    Strings names;
    for (const std::string& object : runs[0]->own_objects) names.push_back(shown_path(object));
    const bool lost = workshop.symbolizer.file(program.executable) != nullptr &&
                      !is_system_program(program.executable);
    notices.push_back(fmt::format("{}own code is {}",
                                  lost ? "Callgrind keeps nothing from before an exec; " : "",
                                  list_of(names, 3)));
  }
  if (runs[0]->static_executable && settings > 1 && is_on(planned, Check::cpu_invariance)) {
    notices.emplace_back(
        "a static executable contains libc, so its costs are not compared across settings");
  }
  if (runs[0]->static_executable && !program.pins.empty()) {
    notices.emplace_back("`pin` has no effect on a static executable");
  }
  if (any_threaded(runs) && program.threads == ThreadPolicy::warn) {
    notices.emplace_back(
        "with threads, costs are not judged and calls only warn; see the `threads` key");
  } else if (any_threaded(runs) && program.threads == ThreadPolicy::calls) {
    notices.emplace_back("with threads, calls are judged but costs are not");
  } else if (any_threaded(runs) && planned.golden && level == GoldenLevel::process) {
    notices.emplace_back("with threads, library costs stay out of the golden file");
  }
  return notices;
}

}  // namespace

Evidence evidence_of(const Workshop& workshop) {
  return {
      .profiles =
          [&](const Observation& run) {
            std::vector<Profile> profiles;
            for (const std::string& path : run.profiles) {
              profiles.push_back(read_profile(read_file(workshop.results.path_of(path))).profile);
            }
            return profiles;
          },
      .printed =
          [&](const Observation& run, Stream stream) {
            constexpr size_t most = size_t{16} << 20U;
            const std::string folder = parent_folder(workshop.results.path_of(run.profiles[0]));
            return read_file(
                join_path(folder, stream == Stream::output ? run_file::output : run_file::errors),
                most);
          },
      .locate = [&](std::string_view object,
                    uint64_t address) { return workshop.symbolizer.locate(object, address); }};
}

Findings judge_cell(const Workshop& workshop, size_t program, std::span<const RunResult> repeats) {
  const PlannedProgram& planned = workshop.plan.programs()[program];
  const Observations observations = observations_of(repeats);
  Findings findings;
  if (is_on(planned, Check::determinism)) {
    findings = check_determinism(*planned.program, observations, evidence_of(workshop));
  }
  append(findings, check_dump_order(observations));
  return with_levels(std::move(findings), planned.policy);
}

ProgramResult judge_program(const Workshop& workshop, const GoldenGate& gate, size_t program,
                            std::span<const RunResult> runs, std::span<const Findings> cells) {
  const PlannedProgram& planned = workshop.plan.programs()[program];
  const unsigned repeats = workshop.plan.repeats();
  Findings earlier;
  std::vector<const RunResult*> usable;
  for (const RunResult& run : runs) {
    append(earlier, run.findings);
    if (run.observation) usable.push_back(&run);
  }
  std::vector<Observations> settings;
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    append(earlier, cells[cell]);
    Observations observations = observations_of(runs.subspan(cell * repeats, repeats));
    if (!observations.empty()) settings.push_back(std::move(observations));
  }

  ProgramResult result;
  const Observations all = observations_of(runs);
  const std::set<std::string> own = own_objects_of(all);
  if (!all.empty()) result.notices = limits_of(workshop, planned, all, settings.size());
  if (!all.empty() && is_on(planned, Check::cpu_invariance)) {
    result.findings = check_own_code(*planned.program, own);
    append(result.findings,
           check_cpu_invariance(*planned.program, settings, is_on(planned, Check::determinism),
                                evidence_of(workshop)));
    result.findings = with_levels(std::move(result.findings), planned.policy);
  }
  append(earlier, result.findings);
  gate.judge(workshop, program, usable, earlier, result);
  for (const std::string& object : planned.golden ? own : std::set<std::string>()) {
    for (const std::string& problem : workshop.symbolizer.problems(object)) {
      result.notices.push_back(fmt::format("{}: {}", shown_path(object), problem));
    }
  }
  return result;
}

}  // namespace samegrind
