#include "hunt/trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <set>

#include "base/escape.h"
#include "base/files.h"
#include "checks/contiguity.h"
#include "checks/run.h"
#include "measure/own_code.h"
#include "model/function_names.h"
#include "process/interrupt.h"
#include "valgrind/helpers.h"

namespace samegrind {
namespace {

constexpr const char* hunt_setting = "hunt";

bool only_explains(const Trial& trial) {
  return trial.set_aside || !trial.conditions.profiler_args.empty();
}

bool may_be_cpu_variant(std::string_view name) {
  constexpr auto marks =
      std::to_array<std::string_view>({"_sse", "_ssse", "_avx", "_evex", "_erms", "_fma"});
  return is_unnamed(name) ||
         std::any_of(marks.begin(), marks.end(), [&](auto mark) { return contains(name, mark); });
}

}  // namespace

bool is_our_object(std::string_view object) {
  return file_name(object) == "???" || is_preloaded_helper(object);
}

TrialRunner::TrialRunner(const HuntContext& shared, HuntedProgram program, Budget allowed)
    : context(shared),
      hunted(std::move(program)),
      budget(allowed),
      shortest_path_(shortest_path_for(context.results.path_of(
          join_path(ResultsFolder::run_folder(hunted.program.id(), hunt_setting, most_runs),
                    run_file::raw_profile)))) {}

size_t TrialRunner::batch_size() const {
  const size_t left = budget.runs.value_or(SIZE_MAX) - trials_.size();
  return std::max<size_t>(1, std::min<size_t>(context.executor.jobs(), left));
}

Trials TrialRunner::run(const std::vector<Conditions>& wanted, std::string_view activity) {
  if (trials_.size() + wanted.size() > budget.runs.value_or(most_runs)) throw BudgetSpent();
  context.progress(
      fmt::format("[{} runs] {}: {}", trials_.size(), hunted.program.label(), activity));
  std::vector<Trial> fresh(wanted.size());
  std::atomic<bool> out_of_time = false;
  const auto time_left = [&] {
    using std::chrono::milliseconds;
    return budget.deadline ? std::chrono::duration_cast<milliseconds>(
                                 *budget.deadline - std::chrono::steady_clock::now())
                           : milliseconds::max();
  };

  RunBatch batch{wanted.size()};
  // Under a deadline no run may wait in the queue, since its time-out is set beforehand.
  if (budget.deadline) batch.most_at_once = context.executor.jobs();
  if (one_at_a_time) batch.most_at_once = 1;
  batch.describe = [&](size_t i) -> std::optional<RunDescription> {
    const size_t number = trials_.size() + i;
    Conditions& conditions = fresh[i].conditions = wanted[i];
    if (!conditions.layout) conditions.layout = number % layout_count;
    RunDescription run = describe(conditions);
    run.timeout = std::min(run.timeout, time_left());
    if (run.timeout.count() <= 0) out_of_time = true;
    if (out_of_time) return std::nullopt;
    run.folder =
        ResultsFolder::run_folder(hunted.program.id(), hunt_setting, static_cast<unsigned>(number));
    context.results.make_run(run.folder);
    return run;
  };
  batch.use = [&](size_t i, Measurement measured, const RunFiles& files) {
    if (measured.ending.kind == Ending::Kind::timed_out && time_left().count() <= 1)
      out_of_time = true;
    fresh[i].measured = std::move(measured);
    inspect(files, fresh[i]);
  };
  if (!context.executor.measure(batch) || out_of_time || interrupt_signal() != 0)
    throw BudgetSpent();

  Trials results;
  for (Trial& trial : fresh) results.push_back(&trials_.emplace_back(std::move(trial)));
  return results;
}

RunDescription TrialRunner::describe(const Conditions& conditions) const {
  RunDescription run = hunted.describe(conditions, context.profiler);
  run.root = context.results.path();
  run.layout = conditions.layout.value_or(0);
  run.shortest_path = shortest_path_;
  return run;
}

void TrialRunner::inspect(const RunFiles& files, Trial& trial) const {
  Measurement& measured = trial.measured;
  measured.findings = check_run(hunted.program, measured, files);
  const FunctionFilter is_own = own_functions(measured.own);
  const FunctionFilter is_judged = judged_functions(measured.own);
  const Tally with_all_sites =
      context.whole_process ? whole_tally_of(files.profiles, first_event(files.profiles)) : Tally{};
  trial.aspects =
      aspect_digests_of(measured, context.whole_process ? with_all_sites : files.tally, is_judged);
  if (!measured.usable) return;
  for (const auto& [key, function] : files.tally.functions) {
    if (is_judged(key)) trial.instructions += function.self[0];
    if (is_own(key) || is_our_object(key.object) || file_name(key.object).starts_with("ld-"))
      continue;
    trial.library_instructions += function.self[0];
    if (may_be_cpu_variant(key.name)) trial.variant_instructions += function.self[0];
  }
  for (const Profile& profile : files.profiles)
    append(trial.splits, check_contiguity(profile, filter_of(measured.own)));
}

FunctionFilter TrialRunner::own_functions(const OwnCode& own) const {
  return functions_in(own, hunted.is_static && hunted.has_debug_information);
}

FunctionFilter TrialRunner::judged_functions(const OwnCode& own) const {
  if (!context.whole_process) return own_functions(own);
  return [](const FunctionKey& function) { return !is_our_object(function.object); };
}

std::string TrialRunner::command_line_of(const Trial& trial) const {
  const Command command = command_of(describe(trial.conditions), run_file::profile, run_file::log);
  Strings words = {"env", "-i", "-C", command.cwd};
  for (const Strings* more : {&command.environment, &command.words})
    words.insert(words.end(), more->begin(), more->end());
  return fmt::format("{} <{} >{} 2>&1", shell_words(words), shell_words({command.stdin_path}),
                     shell_words({command.stdout_path}));
}

std::vector<OutcomeCount> TrialRunner::counts() const {
  std::vector<OutcomeCount> result;
  std::map<AspectDigests, size_t> known;
  std::map<std::pair<Digest, Digest>, size_t> outputs;
  for (const Trial& trial : trials_) {
    if (only_explains(trial)) continue;
    const auto [it, is_new] = known.try_emplace(trial.aspects, result.size());
    const std::pair printed(trial.measured.digests.output, trial.measured.digests.errors);
    if (is_new) {
      result.push_back({trial.instructions,
                        outputs.try_emplace(printed, outputs.size() + 1).first->second,
                        samegrind::describe(trial.measured.ending)});
    }
    OutcomeCount& count = result[it->second];
    ++(trial.conditions.as_is            ? count.as_is
       : trial.conditions.varied.empty() ? count.pinned
                                         : count.varied);
  }
  return result;
}

void TrialRunner::set_pinned_aside() {
  for (Trial& trial : trials_) trial.set_aside = !trial.conditions.as_is;
}

void TrialRunner::tidy(const std::set<std::string>& needed) const {
  constexpr size_t most_kept = 32;
  std::set<AspectDigests> seen;
  for (const Trial& trial : trials_) {
    const Strings& profiles = trial.measured.profiles;
    const bool is_new =
        !only_explains(trial) && seen.size() < most_kept && seen.insert(trial.aspects).second;
    if (is_new || (!profiles.empty() && needed.contains(profiles[0]))) continue;
    context.results.remove_run(trial.measured.folder);
  }
}

}  // namespace samegrind
