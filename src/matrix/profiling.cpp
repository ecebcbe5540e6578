#include "matrix/profiling.h"

#include <tbb/parallel_for.h>

#include "base/error.h"
#include "checks/levels.h"
#include "checks/run.h"
#include "matrix/durations.h"
#include "matrix/retention.h"
#include "matrix/run_checks.h"
#include "matrix/sampling.h"
#include "process/interrupt.h"

namespace samegrind {
namespace {

class RunMaker {
 public:
  RunMaker(const Profiling& profiling, std::map<std::string, Measurement> kept)
      : in_(profiling),
        plan_(profiling.plan),
        kept_(std::move(kept)),
        durations_(plan_, profiling.executor.cache()) {}

  std::optional<std::vector<SettingSummary>> make_all() {
    for (OptionalRuns::Wave wave = in_.optional.next_wave();
         !wave.runs.empty() || !wave.needless.empty(); wave = in_.optional.next_wave()) {
      tbb::parallel_for(size_t{0}, wave.needless.size(),
                        [&](size_t i) { leave_out(wave.needless[i], {}); });
      if (!drop_unavailable_models(wave.runs) || !make(wave.runs)) return std::nullopt;
    }
    if (!sample()) return std::nullopt;
    in_.executor.switch_fixture(nullptr);
    durations_.store();
    std::vector<Setting> models;
    models.reserve(models_.size());
    for (const size_t index : models_) models.push_back(plan_.settings()[index]);
    return in_.verifier.verify(models);
  }

 private:
  /// Returns false after an interrupt.
  bool drop_unavailable_models(std::vector<size_t>& positions) {
    std::vector<Setting> models;
    std::set<size_t> seen;
    for (const size_t position : positions) {
      const size_t index = planned_at(position).setting;
      if (plan_.settings()[index].is_optional && seen.insert(index).second)
        models.push_back(plan_.settings()[index]);
    }
    models_.merge(seen);
    std::map<std::string, std::string> unavailable;
    try {
      unavailable = in_.verifier.unavailable(models);
    } catch (const Error&) {
      if (interrupt_signal() == 0) throw;
      return false;
    }
    std::erase_if(positions, [&](size_t position) {
      const std::string* reason =
          find_value(unavailable, plan_.settings()[planned_at(position).setting].name);
      if (reason == nullptr) return false;
      leave_out({position, "", std::make_shared<const RunInputs>()}, {*reason});
      in_.optional.note(position, {});
      return true;
    });
    return true;
  }
  [[nodiscard]] PlannedRun planned_at(size_t position) const {
    return plan_.run(plan_.first_run() + position);
  }

  [[nodiscard]] bool can_run(size_t position) const {
    return plan_.programs()[planned_at(position).program].program->can_run();
  }

  /// Null if it is to be made now.
  Measurement* kept_at(size_t position) {
    const auto it = kept_.find(plan_.folder_of(planned_at(position)));
    // An optional run that was not made may be asked for now.
    return it == kept_.end() || (it->second.left_out && it->second.profiles.empty()) ? nullptr
                                                                                     : &it->second;
  }

  /// Returns false after an interrupt.
  bool make(std::vector<size_t> positions) {
    std::vector<size_t> ready;
    std::erase_if(positions, [&](size_t position) {
      if (can_run(position) && kept_at(position) == nullptr) return false;
      ready.push_back(position);
      return true;
    });
    tbb::parallel_for(size_t{0}, ready.size(), [&](size_t i) {
      const size_t position = ready[i];
      if (can_run(position)) return add(position, std::move(*kept_at(position)));
      Measurement run = plan_.stand_in(planned_at(position), in_.results);
      in_.journal.add(run);
      add(position, std::move(run));
    });
    // One at a time, the order gains nothing, and programs may rely on it.
    if (in_.executor.jobs() > 1) {
      durations_.put_longest_first(positions);
      mix_lanes(positions);
    }
    group_by_fixture(positions);
    if (!warm_up(positions)) return false;
    const auto describe = [&](size_t i) {
      const PlannedRun planned = planned_at(positions[i]);
      RunDescription run = plan_.describe(planned, in_.profiler, in_.results);
      run.watches_files = !run.skips_children();
      run.probe = in_.optional.probe_for(planned);
      return run;
    };
    const auto use = [&](size_t i, Measurement run, const RunFiles& files) {
      check(positions[i], std::move(run), files);
    };
    return in_.executor.measure({positions.size(), describe, use}) && interrupt_signal() == 0;
  }

  /// Returns false after an interrupt.
  bool sample() {
    const auto describe = [&](const PlannedRun& planned) {
      RunDescription run = plan_.describe(planned, in_.profiler, in_.results);
      run.watches_files = !run.skips_children();
      return run;
    };
    const auto measure = [&](const PlannedRun& planned, Measurement& run, const RunFiles& files) {
      const PlannedProgram& program = plan_.programs()[planned.program];
      run.inputs = std::make_shared<const RunInputs>(
          in_.identity.inputs_of(planned.program, files, run.root));
      if (has_error(with_levels(check_run(*program.program, run, files), program.policy)))
        run.usable = false;
      if (run.usable) in_.costs.record(*program.program, files, run);
      in_.results.remove_run(run.folder);
      in_.on_sample(run);
    };
    return take_samples({in_.executor, !in_.profiler.tracer.empty(), describe, measure},
                        in_.progress.cells_to_sample());
  }

  /// Runs that must take turns would otherwise fill the executor's window, and leave cores idle.
  /// Only a few lanes are mixed at a time, so that programs still finish early and their files can
  /// go.
  void mix_lanes(std::vector<size_t>& positions) const {
    struct Lane {
      size_t group = 0;
      size_t runs = 0;
    };
    std::map<std::string, Lane> lanes;
    std::map<size_t, std::pair<size_t, size_t>> turns;
    for (const size_t position : positions) {
      const std::string name =
          join(plan_.programs()[planned_at(position).program].program->lanes(), "\n");
      const size_t group = lanes.size() / (size_t{2} * in_.executor.jobs());
      Lane& lane = lanes.try_emplace(name, Lane{group}).first->second;
      turns[position] = {lane.group, name.empty() ? 0 : lane.runs++};
    }
    std::stable_sort(positions.begin(), positions.end(),
                     [&](size_t a, size_t b) { return turns[a] < turns[b]; });
  }

  /// So that each is set up once for all these runs.
  void group_by_fixture(std::vector<size_t>& positions) const {
    std::map<const Fixture*, size_t> ranks;
    const auto rank = [&](size_t position) {
      const Program& program = *plan_.programs()[planned_at(position).program].program;
      return ranks.try_emplace(program.fixture.get(), ranks.size()).first->second;
    };
    for (const size_t position : positions) rank(position);
    std::stable_sort(positions.begin(), positions.end(),
                     [&](size_t a, size_t b) { return rank(a) < rank(b); });
  }

  /// The pin `file-state`: a run that does not count comes first, so that each that does finds what
  /// a run leaves behind.
  bool warm_up(const std::vector<size_t>& positions) {
    std::vector<PlannedRun> firsts;
    for (const size_t position : positions) {
      const PlannedRun run = planned_at(position);
      if (plan_.programs()[run.program].program->pins.has(Source::file_state) &&
          warmed_up_.insert(run.program).second)
        firsts.push_back(run);
    }
    const auto describe = [&](size_t i) {
      return plan_.describe(firsts[i], in_.profiler, in_.results);
    };
    const auto discard = [&](size_t /*index*/, const Measurement& run, const RunFiles& /*files*/) {
      in_.results.remove_run(run.folder);
    };
    return in_.executor.measure({firsts.size(), describe, discard});
  }

  void check(size_t position, Measurement run, const RunFiles& files) {
    const PlannedRun planned = planned_at(position);
    const PlannedProgram& program = plan_.programs()[planned.program];
    run.key = in_.identity.key_of(planned);
    run.inputs =
        std::make_shared<const RunInputs>(in_.identity.inputs_of(planned.program, files, run.root));
    durations_.note(planned.program, run.ending);
    check_single_run(program, files, in_.executor.symbolizer(), run);
    if (run.usable) in_.costs.record(*program.program, files, run);
    // A scheduler signals every process of a job, so a failure may be the interrupt's own work.
    if (interrupt_signal() != 0 && !run.usable) return;
    list_files(run);
    in_.journal.add(run);
    add(position, std::move(run));
  }

  void add(size_t position, Measurement run) {
    in_.optional.note(position, run);
    in_.progress.add(position, std::move(run));
  }

  void leave_out(const OptionalRuns::Needless& needless, Strings notices) {
    const size_t position = needless.position;
    Measurement run = plan_.stand_in(planned_at(position), in_.results);
    run.left_out = true;
    run.same_as = needless.same_as;
    run.key = in_.identity.key_of(planned_at(position));
    run.inputs = needless.inputs;
    run.notices = std::move(notices);
    const Measurement* kept = find_value(kept_, run.folder);
    if (kept == nullptr || !kept->left_out) in_.journal.add(run);
    if (kept != nullptr && !kept->files.empty()) in_.results.remove_run(run.folder);
    in_.progress.add(position, std::move(run));
  }

  const Profiling& in_;
  const Plan& plan_;
  std::map<std::string, Measurement> kept_;
  Durations durations_;
  /// Indexes of the optional settings that were wanted, and of programs.
  std::set<size_t> models_;
  std::set<size_t> warmed_up_;
};

}  // namespace

std::optional<std::vector<SettingSummary>> make_runs(const Profiling& profiling,
                                                     std::map<std::string, Measurement> kept) {
  return RunMaker(profiling, std::move(kept)).make_all();
}

}  // namespace samegrind
