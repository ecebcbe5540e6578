// The whole matrix runs once under each profiler, which gives the profiles and is the warm-up. The
// timed rounds then alternate between the two every few runs, and in who goes first, so that the
// machine's drift falls on both alike.
#include "hunt/compare.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "base/phrases.h"
#include "checks/explain.h"
#include "hunt/stage.h"
#include "process/interrupt.h"
#include "runner/analysis.h"
#include "runner/machine_facts.h"
#include "runner/settings.h"

namespace samegrind {
namespace {

constexpr std::array side_names = {"base", "head"};

class Comparer {
 public:
  Comparer(const ComparePlan& options, const Plan& plan, Stage& stage, Supervisor& supervisor,
           Symbolizer& symbolizer)
      : options_(options),
        plan_(plan),
        stage_(stage),
        supervisor_(supervisor),
        symbolizer_(symbolizer),
        results_{ResultsFolder(join_path(options.out, side_names[0])),
                 ResultsFolder(join_path(options.out, side_names[1]))} {}

  void run(Comparison& comparison) {
    for (size_t side = 0; side < 2; ++side) {
      for (size_t first = 0; first < plan_.size(); first += 8 * size_t{options_.jobs}) {
        options_.progress(
            fmt::format("[{}/{}] profiling under {}", first, plan_.size(), side_names.at(side)));
        std::vector<size_t> indexes;
        for (size_t i = first; i < std::min(plan_.size(), first + 8 * size_t{options_.jobs}); ++i)
          indexes.push_back(i);
        for (RunResult& result : profile(workshop(side), side, indexes))
          runs_.at(side).push_back(std::move(result));
      }
    }
    for (size_t program = 0; program < plan_.programs().size(); ++program)
      compare_program(program, comparison);
    if (options_.rounds > 0 && !has_error(comparison.findings)) comparison.time = time_rounds();
  }

 private:
  [[nodiscard]] Workshop workshop(size_t side) const {
    return {plan_, stage_.profiler(side), results_.at(side), symbolizer_};
  }

  std::vector<Ending> execute(const Workshop& shop, size_t side,
                              const std::vector<size_t>& indexes) {
    stage_.give_turn_to(side);
    std::vector<Command> commands;
    for (const size_t index : indexes) {
      shop.results.make_run(plan_.folder_of(plan_.run(index)));
      commands.push_back(plan_.command_of(plan_.run(index), shop.profiler, shop.results));
    }
    return supervisor_.run_all(commands);
  }

  std::vector<RunResult> profile(const Workshop& shop, size_t side,
                                 const std::vector<size_t>& indexes) {
    const std::vector<Ending> endings = execute(shop, side, indexes);
    std::vector<RunResult> results(indexes.size());
    tbb::parallel_for(size_t{0}, indexes.size(), [&](size_t i) {
      RunAnalysis analysis(shop, indexes[i], endings[i]);
      analysis.parse();
      analysis.symbolize();
      results[i] = analysis.check();
    });
    return results;
  }

  /// Into a folder that is thrown away.
  template <typename Use>
  void with_scratch(size_t side, Use use) {
    const TemporaryFolder folder;
    const ResultsFolder scratch(folder.path());
    use(Workshop{plan_, stage_.profiler(side), scratch, symbolizer_});
  }

  [[nodiscard]] Observations observations(size_t side, size_t cell) const {
    Observations found;
    for (const RunResult& run :
         std::span(runs_.at(side)).subspan(cell * plan_.repeats(), plan_.repeats())) {
      if (run.observation) found.push_back(&*run.observation);
    }
    return found;
  }

  static bool are_alike(const Observation& a, const Observation& b, Scope scope) {
    return a.digest(scope) == b.digest(scope) && a.output == b.output && a.errors == b.errors;
  }

  /// A flaky program can happen to agree with itself and not with the other side.
  bool repeats_again(size_t cell, Scope scope) {
    bool alike = true;
    constexpr size_t more_runs = 4;
    for (size_t i = 0; alike && i < 2 * more_runs; ++i) {
      const size_t side = i / more_runs;
      with_scratch(side, [&](const Workshop& shop) {
        const std::optional<Observation> again =
            profile(shop, side, {cell * plan_.repeats()})[0].observation;
        alike = again && are_alike(*again, *observations(side, cell)[0], scope);
      });
    }
    return alike;
  }

  void compare_program(size_t program, Comparison& comparison) {
    const size_t settings = plan_.settings().size();
    std::vector<size_t> cells;
    Observations all;
    for (size_t cell = program * settings; cell < (program + 1) * settings; ++cell) {
      if (!gather_failures(cell, comparison)) cells.push_back(cell);
      for (const size_t side : {0U, 1U}) {
        for (const Observation* run : observations(side, cell)) all.push_back(run);
      }
    }
    const Scope scope = any_threaded(all) ? Scope::own_calls : Scope::process;
    bool stable = true;
    std::optional<size_t> differing;
    for (const size_t cell : cells) {
      for (const size_t side : {0U, 1U}) {
        const Observations repeats = observations(side, cell);
        for (const Observation* run : repeats)
          stable = stable && are_alike(*run, *repeats[0], scope);
      }
      if (!differing && !are_alike(*observations(0, cell)[0], *observations(1, cell)[0], scope))
        differing = cell;
    }
    stable = stable && (!differing || repeats_again(*differing, scope));
    for (const size_t cell : cells) comparison.cells.push_back(compare_cell(cell, scope, stable));
  }

  /// Returns whether a run of the cell left nothing to compare.
  bool gather_failures(size_t cell, Comparison& comparison) const {
    bool failed = false;
    for (size_t side = 0; side < 2; ++side) {
      for (const RunResult& run :
           std::span(runs_.at(side)).subspan(cell * plan_.repeats(), plan_.repeats())) {
        if (run.observation) continue;
        failed = true;
        for (Finding finding : run.findings) {
          finding.program = run.summary.program;
          finding.level = Level::error;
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
    const RunSummary& first = runs_[0][cell * plan_.repeats()].summary;
    CellComparison result{first.program, first.setting, Sameness::unstable};
    const Observations base = observations(0, cell);
    const Observations head = observations(1, cell);
    result.profiles = {join_path(side_names[0], base[0]->profiles[0]),
                       join_path(side_names[1], head[0]->profiles[0])};
    if (!stable) return result;
    // With threads, the schedule decides the splits too.
    for (size_t i = cell * plan_.repeats();
         scope == Scope::process && i < (cell + 1) * plan_.repeats(); ++i) {
      result.splits = {result.splits[0] + runs_[0][i].summary.splits,
                       result.splits[1] + runs_[1][i].summary.splits};
    }
    if (!are_alike(*base[0], *head[0], scope)) {
      explain(*base[0], *head[0], scope, result);
    } else if (scope != Scope::process) {
      result.sameness = Sameness::equal_calls;
    } else {
      const auto same_bytes = [](const Observation* a, const Observation* b) {
        return a->layout == b->layout;
      };
      result.sameness = std::equal(base.begin(), base.end(), head.begin(), same_bytes)
                            ? Sameness::identical
                            : Sameness::equal_content;
    }
    return result;
  }

  void explain(const Observation& base, const Observation& head, Scope scope,
               CellComparison& result) const {
    const std::array shops = {workshop(0), workshop(1)};
    const std::array sides = {evidence_of(shops[0]), evidence_of(shops[1])};
    const auto of = [&](const Observation& run) -> const Evidence& {
      return sides.at(&run == &head ? 1 : 0);
    };
    const Evidence both{
        [&](const Observation& run) { return of(run).profiles(run); },
        [&](const Observation& run, Stream stream) { return of(run).printed(run, stream); }};
    result.sameness = Sameness::different;
    const Scope own = scope == Scope::process ? Scope::own_costs : scope;
    result.own_code_differs = base.digest(own) != head.digest(own);
    if (base.digest(scope) != head.digest(scope))
      result.details = explain_profiles(base, head, scope, both).details;
    for (const Stream stream : {Stream::output, Stream::errors}) {
      if (base.digest(stream) == head.digest(stream)) continue;
      Strings lines = explain_printed(base, head, stream, both);
      lines[0] = "the program prints otherwise, " + lines[0];
      result.details.insert(result.details.end(), lines.begin(), lines.end());
    }
  }

  TimeRatio time_rounds() {
    std::vector<std::array<double, 2>> rounds(options_.rounds);
    for (size_t round = 0; round < rounds.size(); ++round) {
      options_.progress(fmt::format("[{}/{}] timing", round + 1, rounds.size()));
      for (size_t first = 0, batch = round; first < plan_.cell_count();
           first += options_.jobs, ++batch) {
        std::vector<size_t> indexes;
        for (size_t cell = first; cell < std::min(plan_.cell_count(), first + options_.jobs);
             ++cell)
          indexes.push_back(cell * plan_.repeats());
        for (const size_t side : {batch % 2, 1 - batch % 2}) {
          with_scratch(side, [&](const Workshop& shop) {
            for (const Ending& ending : execute(shop, side, indexes))
              rounds[round].at(side) += ending.duration.count();
          });
        }
      }
    }
    return time_ratio_of(rounds);
  }

  const ComparePlan& options_;
  const Plan& plan_;
  Stage& stage_;
  Supervisor& supervisor_;
  Symbolizer& symbolizer_;
  std::array<ResultsFolder, 2> results_;
  std::array<std::vector<RunResult>, 2> runs_;
};

/// Opens the results folder only once the input has proved right.
void fill_comparison(Suite& suite, const ComparePlan& plan, Comparison& comparison,
                     std::optional<ResultsFolder>& results) {
  Selection selection = plan.selection;
  // Only `run` and `format` matter here, and they must.
  selection.checks = {{"program", Level::off},
                      {"profiler", Level::off},
                      {"run", Level::error},
                      {"format", Level::error}};
  selection.strict = false;
  select_programs(suite, selection);
  Supervisor supervisor(plan.jobs);
  Symbolizer symbolizer;
  const std::array profilers = {find_profiler(plan.profilers[0], supervisor),
                                find_profiler(plan.profilers[1], supervisor)};
  plan.progress("probing");
  if (suite.settings.empty())
    suite.settings = SettingVerifier(profilers[0], supervisor, symbolizer).automatic();
  Stage stage(profilers, supervisor);
  for (Program& program : suite.programs) program.env["VALGRIND_LIB"] = stage.library_folder();
  const Plan matrix(suite, selection);
  results.emplace(plan.out);

  comparison.paths = {profilers[0].path, profilers[1].path};
  comparison.versions = {profilers[0].version, profilers[1].version};
  if (stage.replaces_preload())
    comparison.notices.emplace_back(
        "both ran with the base's vgpreload_core, which is loaded into the program");
  if (const Strings names = stage.unequal_variables(); !names.empty()) {
    comparison.notices.push_back(
        "the comparison is not exact: a script around a profiler gives the program another " +
        list_of(names, 4));
  }
  Comparer(plan, matrix, stage, supervisor, symbolizer).run(comparison);
}

}  // namespace

Comparison compare_profilers(Suite suite, const ComparePlan& plan) {
  Comparison comparison{
      .paths = plan.profilers, .repeats = suite.repeats, .strict = plan.selection.strict};
  std::optional<ResultsFolder> results;
  try {
    fill_comparison(suite, plan, comparison, results);
  } catch (const Error&) {
    if (interrupt_signal() == 0) throw;
    comparison.interrupted = true;
    comparison.notices.emplace_back("interrupted");
  }
  if (!results) results.emplace(plan.out);
  results->write_report(plan.finish(comparison));
  return comparison;
}

}  // namespace samegrind
