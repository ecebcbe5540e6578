#include "hunt/laboratory.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/escape.h"
#include "base/files.h"
#include "checks/contiguity.h"
#include "process/interrupt.h"
#include "runner/collect.h"
#include "runner/machine_facts.h"
#include "runner/own_code.h"

namespace samegrind {
namespace {

constexpr const char* hunt_setting = "hunt";

bool only_explains(const Outcome& outcome) {
  return outcome.set_aside || !outcome.trial.profiler_args.empty();
}

}  // namespace

Laboratory::Laboratory(const Equipment& given, Subject hunted, Budget allowed)
    : equipment(given),
      subject(std::move(hunted)),
      budget(allowed),
      shortest_path_(shortest_path_for(equipment.results.path_of(
          join_path(ResultsFolder::run_folder(subject.program.name, hunt_setting, most_runs),
                    run_file::raw_profile)))) {}

size_t Laboratory::batch_size() const {
  const size_t left = budget.runs.value_or(SIZE_MAX) - outcomes_.size();
  return std::max<size_t>(1, std::min<size_t>(equipment.jobs, left));
}

Outcomes Laboratory::run(const std::vector<Trial>& trials, std::string_view activity) {
  if (outcomes_.size() + trials.size() > budget.runs.value_or(most_runs)) throw BudgetSpent();
  equipment.progress(
      fmt::format("[{} runs] {}: {}", outcomes_.size(), subject.program.name, activity));
  std::vector<Outcome> fresh;
  std::vector<Command> commands;
  for (const Trial& trial : trials) {
    const size_t number = outcomes_.size() + fresh.size();
    Outcome& outcome = fresh.emplace_back(
        Outcome{trial, ResultsFolder::run_folder(subject.program.name, hunt_setting,
                                                 static_cast<unsigned>(number))});
    if (!trial.layout) outcome.trial.layout = number % layout_count;
    commands.push_back(command_of(outcome));
  }
  const std::vector<Ending> endings = execute(std::move(commands));
  tbb::parallel_for(size_t{0}, fresh.size(), [&](size_t i) {
    fresh[i].ending = endings[i];
    observe(fresh[i]);
  });
  Outcomes results;
  for (Outcome& outcome : fresh) results.push_back(&outcomes_.emplace_back(std::move(outcome)));
  return results;
}

Command Laboratory::command_of(const Outcome& outcome) const {
  const std::string folder = equipment.results.make_run(outcome.folder);
  Command command = subject.command_of(
      outcome.trial, equipment.profiler,
      {join_path(folder, run_file::raw_profile), join_path(folder, run_file::raw_log),
       outcome.trial.layout.value_or(0), shortest_path_});
  command.stdout_path = join_path(folder, run_file::output);
  command.stderr_path = join_path(folder, run_file::errors);
  if (!outcome.trial.as_is) {
    command.extra_input = {VARY_DESCRIPTOR, join_path(folder, run_file::variation)};
    write_scratch_file(command.extra_input->second, Subject::control_text(outcome.trial));
  }
  return command;
}

std::vector<Ending> Laboratory::execute(std::vector<Command> commands) const {
  using std::chrono::milliseconds;
  std::vector<Ending> endings;
  // Under a deadline no run may wait in the queue, since its time-out is set beforehand.
  const size_t step = one_at_a_time ? 1 : budget.deadline ? equipment.jobs : commands.size();
  for (size_t first = 0; first < commands.size(); first += step) {
    const std::span part =
        std::span(commands).subspan(first, std::min(step, commands.size() - first));
    const milliseconds left = budget.deadline
                                  ? std::chrono::duration_cast<milliseconds>(
                                        *budget.deadline - std::chrono::steady_clock::now())
                                  : milliseconds::max();
    if (left.count() <= 0 || interrupt_signal() != 0) throw BudgetSpent();
    for (Command& command : part) command.timeout = std::min(command.timeout, left);
    try {
      for (const Ending& ending : equipment.supervisor.run_all({part.begin(), part.end()})) {
        if (ending.kind == Ending::Kind::timed_out && left < subject.program.timeout)
          throw BudgetSpent();
        endings.push_back(ending);
      }
    } catch (const Error&) {
      if (interrupt_signal() != 0) throw BudgetSpent();
      throw;
    }
  }
  return endings;
}

void Laboratory::observe(Outcome& outcome) const {
  const Program& program = subject.program;
  const std::string folder = equipment.results.path_of(outcome.folder);
  CheckedRun run = check_collected(folder, outcome.ending, program, subject.all_profiler_args(),
                                   equipment.profiler);
  outcome.findings = std::move(run.findings);
  for (const std::string& name : run.collected.names)
    outcome.profiles.push_back(join_path(outcome.folder, name));
  outcome.usable = run.usable;
  outcome.aspects = {{ending_aspect, digest_of(describe(outcome.ending)).low}};
  if (!outcome.usable) return;
  if (program.compare_stdout) outcome.aspects.emplace_back(output_aspect, run.output.low);
  if (program.compare_stderr) outcome.aspects.emplace_back(errors_aspect, run.errors.low);

  std::vector<Profile> profiles;
  for (Reading& reading : run.collected.readings) {
    outcome.threaded = outcome.threaded || reading.profile.has_threads();
    profiles.push_back(std::move(reading.profile));
  }
  outcome.own_objects = own_objects(program, objects_in(profiles), equipment.symbolizer);
  const Judged rules = judged(outcome);
  observe_functions(tally_of(profiles, TallyEvents::instructions,
                             [&](std::string_view object) { return rules.has_sites(object); }),
                    rules, outcome);
  std::sort(outcome.aspects.begin(), outcome.aspects.end());
  outcome.content = run.collected.content;
  outcome.bytes = run.collected.layout;
  const ObjectFilter is_own = [&](std::string_view object) {
    return rules.is_own({.object = object});
  };
  for (const Profile& profile : profiles) append(outcome.splits, check_contiguity(profile, is_own));
}

Judged Laboratory::judged(const Outcome& outcome) const {
  return {outcome.own_objects, equipment.whole_process, subject.is_static && subject.has_sources};
}

std::vector<Profile> Laboratory::profiles_of(const Outcome& outcome) const {
  return stored_profiles(equipment.results, outcome.usable ? outcome.profiles : Strings());
}

std::string Laboratory::file_of(const Outcome& outcome, const char* name) const {
  const std::string path = equipment.results.path_of(join_path(outcome.folder, name));
  return is_file(path) ? read_file(path, run_file::most_printed) : "";
}

std::string Laboratory::command_line_of(const Outcome& outcome) const {
  const ResultsFolder& results = equipment.results;
  const Command command =
      subject.command_of(outcome.trial, equipment.profiler,
                         {results.path_of(run_file::profile), results.path_of(run_file::log),
                          outcome.trial.layout.value_or(0), shortest_path_});
  Strings words = {"env", "-i", "-C", command.cwd};
  for (const Strings* more : {&command.environment, &command.words})
    words.insert(words.end(), more->begin(), more->end());
  return fmt::format("{} <{} >{} 2>&1", shell_words(words), shell_words({command.stdin_path}),
                     shell_words({results.path_of(run_file::output)}));
}

std::vector<OutcomeCount> Laboratory::counts() const {
  std::vector<OutcomeCount> result;
  std::map<decltype(Outcome::aspects), size_t> known;
  std::map<std::pair<uint64_t, uint64_t>, size_t> outputs;
  for (const Outcome& outcome : outcomes_) {
    if (only_explains(outcome)) continue;
    const auto [it, is_new] = known.try_emplace(outcome.aspects, result.size());
    const std::pair printed(outcome.value_of(output_aspect), outcome.value_of(errors_aspect));
    if (is_new)
      result.push_back({outcome.instructions,
                        outputs.try_emplace(printed, outputs.size() + 1).first->second,
                        describe(outcome.ending)});
    OutcomeCount& count = result[it->second];
    ++(outcome.trial.as_is            ? count.as_is
       : outcome.trial.varied.empty() ? count.pinned
                                      : count.varied);
  }
  return result;
}

void Laboratory::set_pinned_aside() {
  for (Outcome& outcome : outcomes_) outcome.set_aside = !outcome.trial.as_is;
}

void Laboratory::tidy(const std::set<std::string>& needed) const {
  constexpr size_t most_kept = 32;
  std::set<decltype(Outcome::aspects)> seen;
  for (const Outcome& outcome : outcomes_) {
    const bool is_new =
        !only_explains(outcome) && seen.size() < most_kept && seen.insert(outcome.aspects).second;
    if (is_new || (!outcome.profiles.empty() && needed.contains(outcome.profiles[0]))) continue;
    equipment.results.remove_run(outcome.folder);
  }
}

}  // namespace samegrind
