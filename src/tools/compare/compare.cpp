// The whole matrix runs once under each profiler, which gives the profiles and is the warm-up. The
// timed rounds then alternate between the two every few runs, and in who goes first, so that the
// machine's drift falls on both alike.
#include "tools/compare/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "base/process/interrupt.h"
#include "base/temporary.h"
#include "engine/settings.h"
#include "judge/case_judge.h"
#include "judge/difference/runs.h"
#include "runs/cases/cases.h"
#include "tools/compare/profiler_switch.h"

namespace samegrind {
namespace {

constexpr std::array side_names = {"base", "head"};

class Comparer {
 public:
  Comparer(const ComparePlan& options, const Plan& plan, ProfilerSwitch& profilers,
           Executor& executor)
      : options_(options),
        plan_(plan),
        profilers_(profilers),
        executor_(executor),
        results_{ResultsFolder(join_path(options.out, side_names[0])),
                 ResultsFolder(join_path(options.out, side_names[1]))} {}

  void run(Comparison& comparison) {
    for (size_t side = 0; side < 2; ++side)
      runs_.at(side) = measure(side, 0, plan_.size(), results_.at(side));
    for (size_t program = 0; program < plan_.cases().size(); ++program)
      compare_program(program, comparison);
    if (options_.rounds > 0 && !has_error(comparison.findings)) comparison.time = time_rounds();
  }

 private:
  /// So many runs of the plan, from `first` on.
  std::vector<Sample> measure(size_t side, size_t first, size_t count,
                              const ResultsFolder& results) {
    profilers_.give_turn_to(side);
    std::vector<Sample> runs(count);
    const auto describe = [&](size_t i) {
      options_.progress(
          {"profiling", first + i, plan_.size(), fmt::format("under {}", side_names.at(side))});
      return describe_run(first + i, side, results);
    };
    const auto use = [&](size_t i, Sample run, const RunFiles& files) {
      check_single_run(plan_.cases()[plan_.run(first + i).subject], files, executor_.symbolizer(),
                       run);
      runs[i] = std::move(run);
    };
    if (!executor_.measure({count, describe, use})) throw machine_error("interrupted");
    return runs;
  }

  [[nodiscard]] std::span<const Sample> repeats_of(size_t side, size_t cell) const {
    return std::span(runs_.at(side)).subspan(cell * plan_.repeats(), plan_.repeats());
  }

  /// A flaky program can happen to agree with itself and not with the other side.
  bool repeats_again(size_t cell, Scope scope) {
    constexpr size_t more_runs = 4;
    for (size_t i = 0; i < 2 * more_runs; ++i) {
      const size_t side = i / more_runs;
      const TemporaryFolder scratch;
      const Sample again =
          measure(side, cell * plan_.repeats(), 1, ResultsFolder(scratch.path() + "/results"))[0];
      if (!again.is_usable() || !are_same(again, repeats_of(side, cell)[0], scope)) return false;
    }
    return true;
  }

  void compare_program(size_t program, Comparison& comparison) {
    const size_t settings = plan_.settings().size();
    std::vector<size_t> cells;
    Samples all;
    for (size_t cell = program * settings; cell < (program + 1) * settings; ++cell) {
      if (!gather_failures(cell, comparison)) cells.push_back(cell);
      for (const size_t side : {0U, 1U}) {
        for (const Sample* run : usable_among(repeats_of(side, cell))) all.push_back(run);
      }
    }
    const Scope scope =
        sameness_rule(*plan_.cases()[program].program, Across::profilers, all).scope;
    for (const Sample* run : all) {
      if (run->loader_cache != all[0]->loader_cache)
        throw machine_error(
            "the loader's cache changed between the runs, as it does when a package is installed; "
            "compare again");
    }
    bool stable = true;
    std::optional<size_t> differing;
    for (const size_t cell : cells) {
      for (const size_t side : {0U, 1U}) {
        for (const Sample& run : repeats_of(side, cell))
          stable = stable && are_same(run, repeats_of(side, cell)[0], scope);
      }
      if (!differing && !are_same(repeats_of(0, cell)[0], repeats_of(1, cell)[0], scope))
        differing = cell;
    }
    stable = stable && (!differing || repeats_again(*differing, scope));
    for (const size_t cell : cells) comparison.cells.push_back(compare_cell(cell, scope, stable));
  }

  /// Returns whether a run of the cell left nothing to compare.
  bool gather_failures(size_t cell, Comparison& comparison) const {
    bool failed = false;
    for (size_t side = 0; side < 2; ++side) {
      for (const Sample& run : repeats_of(side, cell)) {
        if (run.is_usable()) continue;
        failed = true;
        for (Finding finding : run.findings) {
          finding.program = run.program;
          finding.measurement = run.case_id.name;
          finding.message = fmt::format("Under {}: {}", side_names.at(side), finding.message);
          if (!finding.profile.empty())
            finding.profile = join_path(side_names.at(side), finding.profile);
          comparison.findings.push_back(std::move(finding));
        }
      }
    }
    return failed;
  }

  [[nodiscard]] CellComparison compare_cell(size_t cell, Scope scope, bool stable) const {
    const std::span<const Sample> base = repeats_of(0, cell);
    const std::span<const Sample> head = repeats_of(1, cell);
    CellComparison result{base[0].label(), base[0].setting, Sameness::unstable};
    result.profiles = {join_path(side_names[0], base[0].profiles[0]),
                       join_path(side_names[1], head[0].profiles[0])};
    if (!stable) return result;
    bool same_bytes = true;
    // With threads, the schedule decides the splits too.
    for (size_t i = 0; scope == Scope::process && i < base.size(); ++i) {
      result.splits = {result.splits[0] + base[i].splits, result.splits[1] + head[i].splits};
      same_bytes = same_bytes && base[i].digests.layout == head[i].digests.layout;
    }
    if (!are_same(base[0], head[0], scope)) {
      explain(base[0], head[0], scope, result);
    } else if (scope != Scope::process) {
      result.sameness = Sameness::equal_calls;
    } else {
      result.sameness = same_bytes ? Sameness::identical : Sameness::equal_content;
    }
    return result;
  }

  static void explain(const Sample& base, const Sample& head, Scope scope, CellComparison& result) {
    result.sameness = Sameness::different;
    const Scope own = scope == Scope::process ? Scope::own_costs : scope;
    result.own_code_differs = digest_in(base, own) != digest_in(head, own);
    if (digest_in(base, scope) != digest_in(head, scope))
      result.difference = difference_between(base, head, scope, {});
    for (const Stream stream : all_streams) {
      if (digest_in(base, stream) == digest_in(head, stream)) continue;
      Strings lines = printed_difference(base, head, stream);
      lines[0] = "the program prints something else, " + lines[0];
      result.printed.insert(result.printed.end(), lines.begin(), lines.end());
    }
  }

  /// The seconds that the first repeats of some cells take, summed.
  double time_cells(size_t side, size_t first, size_t end) {
    profilers_.give_turn_to(side);
    const TemporaryFolder folder;
    const ResultsFolder scratch(folder.path() + "/results");
    std::vector<Command> commands;
    for (size_t cell = first; cell < end; ++cell)
      commands.push_back(command_of(describe_run(cell * plan_.repeats(), side, scratch)));
    double seconds = 0;
    for (const Ending& ending : executor_.run_all(commands)) seconds += ending.duration.count();
    return seconds;
  }

  Job describe_run(size_t index, size_t side, const ResultsFolder& results) {
    Job run = plan_.describe(plan_.run(index), profilers_.profiler(side), results);
    // Without the options for an estimate of time, which is not compared.
    run.profiler_args = run.subject->profiler_args;
    run.library_debug = LibraryDebug::everything;
    run.served = executor_.served_for(run);
    return run;
  }

  TimeRatio time_rounds() {
    std::vector<std::array<double, 2>> rounds(options_.rounds);
    const size_t jobs = executor_.jobs();
    for (size_t round = 0; round < rounds.size(); ++round) {
      options_.progress({"timing", round, rounds.size()});
      for (size_t first = 0, batch = round; first < plan_.cell_count(); first += jobs, ++batch) {
        for (const size_t side : {batch % 2, 1 - batch % 2})
          rounds[round].at(side) +=
              time_cells(side, first, std::min(plan_.cell_count(), first + jobs));
      }
    }
    return time_ratio_of(rounds);
  }

  const ComparePlan& options_;
  const Plan& plan_;
  ProfilerSwitch& profilers_;
  Executor& executor_;
  std::array<ResultsFolder, 2> results_;
  std::array<std::vector<Sample>, 2> runs_;
};

/// Opens the results folder only once the input has proved right.
void fill_comparison(Suite written, const ComparePlan& plan, Executor& executor,
                     Comparison& comparison, std::optional<ResultsFolder>& results) {
  Selection selection = plan.selection;
  // Only `run` and `format` matter here, and they must.
  selection.checks = {{"program", Level::off},
                      {"profiler", Level::off},
                      {"run", Level::error},
                      {"format", Level::error}};
  selection.strict = false;
  written.profiler = plan.profilers[0];
  ExpandedSuite suite = expand_suite(std::move(written), selection.programs, executor);
  for (const PlannedCase& planned : select_cases(suite, selection)) {
    if (const std::optional<Finding>& problem = planned.subject->problem)
      throw input_error(planned.subject->label() + ": " + problem->message);
  }
  std::erase_if(suite.cases, std::mem_fn(&Case::skipped));
  const std::array profilers = {find_profiler(plan.profilers[0], executor),
                                find_profiler(plan.profilers[1], executor)};
  plan.progress({"probing"});
  if (suite.settings.empty()) suite.settings = SettingVerifier(profilers[0], executor).automatic();
  for (const Profiler& profiler : profilers) {
    const Plan selected(suite, selection);
    SettingVerifier(profiler, executor).require_models(selected.settings());
    require_tracer_for_pins(selected, profiler);
  }
  ProfilerSwitch both(profilers, executor);
  for (Setting& setting : suite.settings) setting.env["VALGRIND_LIB"] = both.library_folder();
  const Plan matrix(suite, selection,
                    {.tracer = profilers[1].tracer.empty() ? "" : profilers[0].tracer});
  results.emplace(plan.out);

  comparison.paths = {profilers[0].path, profilers[1].path};
  comparison.versions = {profilers[0].version, profilers[1].version};
  comparison.shared_tool = both.shared_tool();
  if (both.replaces_preload())
    comparison.notices.emplace_back(
        "both ran with the base's vgpreload_core, which is loaded into the program");
  if (const Strings names = both.unequal_variables(); !names.empty()) {
    comparison.notices.push_back(
        "the comparison is not exact: a script around a profiler gives the program another " +
        list_of(names, 4));
  }
  Comparer(plan, matrix, both, executor).run(comparison);
}

/// Student's t for 95% on both sides. Past the table, the first terms of its series do.
double t_quantile(size_t freedom) {
  constexpr std::array table = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306};
  if (freedom <= table.size()) return table.at(freedom - 1);
  const auto n = static_cast<double>(freedom);
  return 1.96 + 2.372 / n + 3.1 / (n * n);
}

}  // namespace

Comparison compare_profilers(const Suite& suite, const ComparePlan& plan, Executor& executor) {
  Comparison comparison{
      .paths = plan.profilers, .repeats = suite.repeats, .strict = plan.selection.strict};
  std::optional<ResultsFolder> results;
  try {
    fill_comparison(suite, plan, executor, comparison, results);
  } catch (const Error&) {
    if (interrupt_signal() == 0) throw;
    comparison.interrupted = true;
    comparison.notices.emplace_back("interrupted");
  }
  if (!results) results.emplace(plan.out);
  results->write_report(plan.finish(comparison));
  return comparison;
}

TimeRatio time_ratio_of(std::span<const std::array<double, 2>> rounds) {
  const auto count = static_cast<double>(rounds.size());
  TimeRatio result{.rounds = rounds.size()};
  // In logarithms, so that swapping base and head gives exactly the inverse.
  double mean = 0;
  for (const auto& [base, head] : rounds) {
    mean += std::log(head / base) / count;
    result.seconds = {result.seconds[0] + base / count, result.seconds[1] + head / count};
  }
  double squares = 0;
  for (const auto& [base, head] : rounds) squares += std::pow(std::log(head / base) - mean, 2);
  const double margin = t_quantile(rounds.size() - 1) * std::sqrt(squares / (count - 1) / count);
  result.ratio = std::exp(mean);
  result.low = std::exp(mean - margin);
  result.high = std::exp(mean + margin);
  return result;
}

Sameness Comparison::sameness() const {
  std::optional<Sameness> whole;
  bool calls = false;
  for (const CellComparison& cell : cells) {
    calls = calls || cell.sameness == Sameness::equal_calls;
    if (cell.sameness == Sameness::unstable || cell.sameness == Sameness::equal_calls) continue;
    whole = std::max(whole.value_or(Sameness::identical), cell.sameness);
  }
  return whole.value_or(calls ? Sameness::equal_calls : Sameness::unstable);
}

std::array<uint64_t, 2> Comparison::splits() const {
  std::array<uint64_t, 2> sums{};
  for (const CellComparison& cell : cells)
    sums = {sums[0] + cell.splits[0], sums[1] + cell.splits[1]};
  return sums;
}

Verdict Comparison::verdict() const {
  if (interrupted) return Verdict::incomplete;
  const Sameness all = sameness();
  const bool bytes_count = strict && all == Sameness::equal_content;
  if (has_error(findings) || all == Sameness::different || bytes_count || splits()[1] > splits()[0])
    return Verdict::fail;
  return all == Sameness::unstable ? Verdict::incomplete : Verdict::pass;
}

std::string_view name_of(Sameness sameness) {
  constexpr std::array<std::string_view, 5> names = {"identical", "equal-content", "equal-calls",
                                                     "unstable", "different"};
  return names.at(static_cast<size_t>(sameness));
}

}  // namespace samegrind
